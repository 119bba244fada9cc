/* Random stories of decisions, merges, splits and new rules. Each is told to two databases. In one of them
 * every change of the rules also tags many other crashes, so that it goes through drafts. */
#include "fleets.h"

#include "base/time.h"

#include <sys/stat.h>

enum { STORIES = 4, STEPS = 14, FUNCTIONS = 5, DEPTH = 4, FIRST_CRASHES = 40, BYSTANDERS = 1501 };

struct story {
    struct fleet fleets[2];
    unsigned seed;
    int crashes, rule_sets, notes;
};

static void story_close_guard(struct story *story)
{
    for (size_t i = 0; i < COUNT_OF(story->fleets); i++)
        fleet_close_guard(&story->fleets[i]);
}

static int draw(struct story *story, int choices)
{
    return rand_r(&story->seed) % choices;
}

static void put(const struct fleet *fleet, const char *id, const char *host, const char *stack, int minute)
{
    GUARD(record_free) struct record *record = record_new();
    struct put_result result;
    record->id = id;
    record->host = host;
    record->build_id = arena_format(&record->arena, "%02d", minute / 50);
    record->time = known(DAY + minute * MINUTE);
    for (; *stack; stack++)
        *vector_add(&record->frames) = (struct frame){.function = arena_copy_span(&record->arena, stack, 1)};
    MUST(classifier_put(fleet->classifier, record, PUT_REPLACE, &result, &error));
}

static void put_in_both(struct story *story, int id, const char *stack)
{
    for (size_t i = 0; i < COUNT_OF(story->fleets); i++) {
        put(&story->fleets[i], arena_format(&arena, "%d", id), "host", stack, id);
        MUST(store_commit(story->fleets[i].store, &error));
    }
}

static void add_crashes(struct story *story, int count)
{
    for (int end = story->crashes + count; story->crashes < end; story->crashes++) {
        char stack[DEPTH + 1] = "";
        for (int i = 0; i < DEPTH; i++)
            stack[i] = (char)('a' + draw(story, i ? FUNCTIONS : FUNCTIONS - 2));
        put_in_both(story, story->crashes, stack);
    }
}

static struct story story_begin(unsigned seed, const char *name)
{
    struct story story = {.seed = seed};
    for (size_t i = 0; i < COUNT_OF(story.fleets); i++) {
        story.fleets[i] = fleet_open(arena_format(&arena, "%s%u-%zu", name, seed, i));
        for (int n = 0; n < BYSTANDERS; n++)
            put(&story.fleets[i], arena_format(&arena, "by%d", n), i ? "tagged" : "plain", "z", 0);
    }
    return story;
}

static void write_rule(const char *rules, const char *name, const char *text)
{
    FILE *file = fopen(arena_format(&arena, "%s/%s", rules, name), "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static const char *new_rules_folder(struct story *story)
{
    static int count;
    const char *rules = arena_format(&arena, "%s/rules%d", folder, count++);
    mkdir(rules, 0700);
    mkdir(arena_format(&arena, "%s/tags", rules), 0700);
    write_rule(rules, arena_format(&arena, "tags/round%d.rule", story->rule_sets++),
               "when: host = 'tagged'\n");
    return rules;
}

/* Gives the crashes in one function the signature that those in another have. */
static void add_renaming(const char *rules, char from, char to)
{
    write_rule(rules, arena_format(&arena, "tags/from-%c.rule", from),
               arena_format(&arena, "when: symbol = '%c'\nsignature: snapshot: %c\n", from, to));
}

static const char *draw_rules(struct story *story)
{
    const char *rules = new_rules_folder(story);
    int functions = 1 + draw(story, 2);
    write_rule(
        rules, "own.list",
        arena_format(&arena, "signature-functions: %d\n%c\n", functions, 'a' + draw(story, 2 * FUNCTIONS)));
    for (int from = 'a'; from < 'a' + FUNCTIONS; from++)
        if (!draw(story, 4))
            add_renaming(rules, (char)from, (char)('a' + draw(story, FUNCTIONS)));
    return rules;
}

static void run(struct store *store, const char *sql)
{
    assert_string_equal(rows(store, sql), "");
}

static void remember(struct store *store)
{
    run(store, "DROP TABLE IF EXISTS temp.was");
    run(store, "DROP TABLE IF EXISTS temp.old_trail");
    run(store,
        "CREATE TEMP TABLE was AS SELECT number, cluster AS origin, ifnull(state, 'open') AS old_state, "
        "note AS old_note FROM crash LEFT JOIN decision USING (cluster) WHERE id NOT LIKE 'by%'");
    run(store, "CREATE TEMP TABLE old_trail AS SELECT * FROM cluster_trail");
}

/* Each query lists what breaks one promise of the manual. */
static void assert_promises_kept(struct store *store)
{
#define MOVES                                                                                              \
    "WITH move AS (SELECT DISTINCT origin, cluster, old_state, old_note, ifnull(state, 'open') AS state, " \
    "note FROM was JOIN crash USING (number) LEFT JOIN decision USING (cluster)) "
    static const char *const BREACHES[] = {
        /* No note is lost, and none comes from a cluster that gave no crash. */
        MOVES "SELECT * FROM move WHERE old_note IS NOT NULL AND NOT instr(ifnull(note, ''), old_note)",
        MOVES "SELECT * FROM move AS own, move AS other WHERE instr(own.note, other.old_note) AND NOT EXISTS "
              "(SELECT 1 FROM move WHERE cluster = own.cluster AND instr(old_note, other.old_note))"
              " AND other.old_note NOT LIKE '%' || char(10) || '%'",
        /* Regressed if any was; else a state that its crashes had, or open. */
        MOVES
        "SELECT * FROM move GROUP BY cluster HAVING (state = 'regressed') != max(old_state = 'regressed')",
        MOVES
        "SELECT * FROM move WHERE state IN ('resolved', 'ignored') AND old_state NOT IN (state, 'open')",
        MOVES "SELECT * FROM move GROUP BY cluster HAVING state != 'open' AND min(old_state = 'open')",
        MOVES "SELECT * FROM move GROUP BY cluster HAVING state != 'ignored' AND min(old_state = 'ignored')",
        "SELECT * FROM was JOIN crash USING (number) JOIN decision USING (cluster) WHERE origin != cluster "
        "AND state IN ('resolved', 'ignored') AND old_state = 'open' AND number <= last_crash",
        "SELECT * FROM decision WHERE cluster NOT IN (SELECT cluster FROM crash)",
        /* A trail gains the entries of the clusters that gave crashes, and no others. */
        MOVES "SELECT move.cluster, entry FROM move JOIN old_trail ON old_trail.cluster = origin "
              "EXCEPT SELECT * FROM cluster_trail",
        MOVES
        "SELECT * FROM cluster_trail WHERE entry IN (SELECT entry FROM old_trail) EXCEPT SELECT * FROM "
        "old_trail EXCEPT SELECT move.cluster, entry FROM move JOIN old_trail ON old_trail.cluster = origin",
        /* Every id that had crashes leads to some in one step. */
        "SELECT * FROM cluster WHERE (successor IS NOT NULL OR number IN (SELECT origin FROM was)) "
        "AND ifnull(successor, number) NOT IN (SELECT cluster FROM crash)",
        "SELECT * FROM cluster WHERE successor IS NOT NULL AND number IN (SELECT cluster FROM crash)",
        /* What a person merged is still together. */
        "SELECT grouping FROM grouping_crash JOIN grouping ON grouping.number = grouping "
        "JOIN crash ON crash.number = crash WHERE kind = 'merge' GROUP BY 1 HAVING count(DISTINCT cluster) > "
        "1"};
    for (size_t i = 0; i < COUNT_OF(BREACHES); i++)
        if (*rows(store, BREACHES[i]))
            fail_msg("%s: %s:\n%.600s", store_path(store), BREACHES[i], rows(store, BREACHES[i]));
}

/* All that says where crashes belong and what was decided, but for times. */
static const char *state_of(struct store *store)
{
    static const char *const TABLES[] = {
        "SELECT id, cluster FROM crash WHERE id NOT LIKE 'by%'",
        "SELECT * FROM cluster",
        "SELECT * FROM cluster_day",
        "SELECT * FROM cluster_move WHERE origin IN (SELECT cluster FROM crash)",
        "SELECT cluster, state, note, last_crash, regressed_by, conflict FROM decision",
        "SELECT cluster_trail.*, summary FROM cluster_trail JOIN trail_entry ON number = entry ORDER BY 1, 2",
        "SELECT * FROM grouping",
        "SELECT * FROM grouping_crash ORDER BY 1, 2",
        "SELECT * FROM grouping_signature ORDER BY 1, 2",
        "SELECT * FROM crash_signature ORDER BY 1, 2"};
    const char *state = "";
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        state = arena_format(&arena, "%s\n%s", state, rows(store, TABLES[i]));
    return state;
}

static void assert_twins_agree(const struct story *story)
{
    assert_string_equal(state_of(story->fleets[0].store), state_of(story->fleets[1].store));
}

/* The crashes are where storing each of them again would put it. */
static void assert_settled(const struct fleet *fleet)
{
    static const char PLACES[] = "SELECT id, cluster, (SELECT group_concat(signature) FROM crash_signature "
                                 "WHERE crash = number) FROM crash WHERE id NOT LIKE 'by%'";
    const char *before = rows(fleet->store, PLACES);
    struct put_result result;
    for (int64_t number = BYSTANDERS; crash_next(fleet->store, &number, &error) && number;) {
        GUARD(record_free) struct record *record = crash_load(fleet->store, number, &error);
        MUST(record && classifier_put(fleet->classifier, record, PUT_REVISE, &result, &error));
    }
    assert_string_equal(rows(fleet->store, PLACES), before);
    store_rollback(fleet->store);
}

static void adopt(struct story *story, const char *rules)
{
    for (size_t i = 0; i < COUNT_OF(story->fleets); i++) {
        struct fleet *fleet = &story->fleets[i];
        remember(fleet->store);
        classifier_free(fleet->classifier);
        MUST((fleet->classifier = classifier_open(fleet->store, &(text_list){&rules, 1}, &error)));
        assert_int_equal(classifier_reclassified(fleet->classifier).changed >= BYSTANDERS, i);
        assert_promises_kept(fleet->store);
        assert_settled(fleet);
    }
    assert_twins_agree(story);
}

static void decide_in_both(struct story *story, int crash, enum cluster_state state)
{
    struct decision decision = {true, state, arena_format(&arena, "<%d>", story->notes++)};
    for (size_t i = 0; i < COUNT_OF(story->fleets); i++) {
        struct store *store = story->fleets[i].store;
        number_list clusters = {&(int64_t){cluster_of(store, crash)}, 1};
        MUST(change_succeeded(triage_decide(store, &clusters, &decision, &CHANGE, &error)));
    }
}

/* It may be refused, as a split of a merged cluster is. */
static void regroup(struct story *story)
{
    int kind = draw(story, 5), crash = draw(story, story->crashes), other = draw(story, story->crashes);
    for (size_t i = 0; i < COUNT_OF(story->fleets); i++) {
        struct store *store = story->fleets[i].store;
        int64_t cluster = cluster_of(store, crash);
        number_list others = {&(int64_t){cluster_of(store, other)}, 1};
        if (kind < 2)
            MUST(triage_merge(store, cluster, &others, &CHANGE, &error) != CHANGE_FAILED);
        else if (kind < 4)
            MUST(triage_split(store, cluster, 0, &CHANGE, &error) != CHANGE_FAILED);
        else
            MUST(triage_undo(store, (struct subject){cluster}, 0, &CHANGE, &error) != CHANGE_FAILED);
    }
}

TEST(new_rules_keep_every_promise_and_do_the_same_for_few_crashes_as_for_many)
{
    for (unsigned seed = 0; seed < STORIES; seed++) {
        GUARD(story_close) struct story story = story_begin(seed, "story");
        add_crashes(&story, FIRST_CRASHES);
        for (int step = 0; step < STEPS; step++) {
            int crash = draw(&story, story.crashes);
            decide_in_both(&story, crash, draw(&story, 2) ? STATE_RESOLVED : STATE_IGNORED);
            add_crashes(&story, draw(&story, 6));
            if (seed % 4)
                regroup(&story);
            if (step % 3 == 1)
                adopt(&story, draw_rules(&story));
        }
        assert_sound(story.fleets[0].store);
        assert_sound(story.fleets[1].store);
    }
}

TEST(clusters_that_trade_signatures_keep_their_own_decisions)
{
    GUARD(story_close) struct story story = story_begin(0, "trade");
    put_in_both(&story, 0, "a");
    put_in_both(&story, 1, "b");
    put_in_both(&story, 2, "c");
    decide_in_both(&story, 0, STATE_RESOLVED);
    decide_in_both(&story, 1, STATE_IGNORED);
    const char *rules = new_rules_folder(&story);
    add_renaming(rules, 'a', 'b');
    add_renaming(rules, 'b', 'c');
    add_renaming(rules, 'c', 'a');
    adopt(&story, rules);
    assert_string_equal(rows(story.fleets[0].store,
                             "SELECT signature, state, note FROM clusters WHERE crashes = 1 ORDER BY 1"),
                        "snapshot: a;open;null;snapshot: b;resolved;<0>;snapshot: c;ignored;<1>;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_rules_keep_every_promise_and_do_the_same_for_few_crashes_as_for_many),
        cmocka_unit_test(clusters_that_trade_signatures_keep_their_own_decisions)};
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
