#include "rules/revision.h"

#include "base/encoding.h"
#include "base/text.h"
#include "rules/classifier.h"
#include "rules/engine/assertion.h"
#include "rules/engine/signature.h"
#include "schema/query.h"

#include <inttypes.h>

#define START(name, ...) query_start(revision->store, rules_assets, "revision.sql:" name, __VA_ARGS__)

/* The version of the analyzer that first found these facts. */
enum { FIRST_ANALYZER = 2 };

struct revision {
    struct store *store;
    struct ruleset *ruleset;
    struct record *newer; /* classified */
    struct map *done;
    struct error *error;
};

/* Gives the last crash that has been searched for this key, and notes that all are about to be. It is unknown
 * if there is nothing to search. */
static bool begin_search(struct revision *revision, const char *key, struct maybe *after)
{
    struct map_entry *entry = map_add(revision->done, key, strlen(key));
    char digest[SHA256_TEXT_SIZE];
    *after = (struct maybe){.known = !entry->value};
    entry->value = revision->done;
    if (!after->known)
        return true;
    sha256_hex(key, strlen(key), digest);
    return query_number(START("searched", digest), &after->value, revision->error) &&
           query_run(START("note_search", digest), revision->error);
}

static bool store_revised(struct revision *revision, struct record *older)
{
    struct put_result result;
    return crash_put(revision->store, older, PUT_REVISE, ruleset_judge(revision->ruleset), &result,
                     revision->error);
}

static bool is_same_function(const struct frame *a, const struct frame *b)
{
    bool is_same_name = a->function ? text_equal(a->function, b->function)
                                    : !b->function && a->offset.value == b->offset.value;
    return is_same_name && text_equal(a->module, b->module);
}

static bool is_dying(const struct frame *frame)
{
    return frame->role == CODE_NEVER_RETURNS || (frame->role == CODE_LIBRARY && frame->noreturn.value);
}

/* Whether it marked any. */
static bool mark_dying_frames(struct record *older, const struct record *newer)
{
    bool marked = false;
    FOR_EACH (dying, &newer->frames) {
        if (!is_dying(dying))
            continue;
        FOR_EACH (frame, &older->frames) {
            if (!frame->noreturn.known && is_same_function(frame, dying)) {
                frame->noreturn = known(true);
                marked = true;
            }
        }
    }
    return marked;
}

/* An older crash that died in this function is named after it, unless it is a library's. */
static bool revise_dying(struct revision *revision, const struct frame *dying)
{
    struct record *newer = revision->newer;
    const char *function = frame_name(&newer->arena, dying);
    const char *symbol = dying->role == CODE_LIBRARY ? newer->symbol : function;
    GUARD(vector_release) number_list crashes = {0};
    const char *key = arena_format(&newer->arena, "%s %s in %s", symbol ?: "", function, dying->module ?: "");
    struct maybe after;
    if (!begin_search(revision, key, &after))
        return false;
    if (after.known && !query_numbers(START("named_after", symbol, after), &crashes, revision->error))
        return false;
    FOR_EACH (number, &crashes) {
        GUARD(record_free) struct record *older = crash_load(revision->store, *number, revision->error);
        if (!older)
            return false;
        bool gave_up = older->features.aborted.value || text_equal(older->signal, newer->signal);
        if (gave_up && mark_dying_frames(older, newer) && !store_revised(revision, older))
            return false;
    }
    return true;
}

/* Where in its function a crash is: the line or, without debug info, the offset. */
static int64_t place_of_symbol(struct record *record)
{
    FOR_EACH (frame, &record->frames)
        if (text_equal(frame_name(&record->arena, frame), record->symbol))
            return frame->line.known ? frame->line.value : -frame->offset.value;
    return 0;
}

static bool give_message(struct revision *revision, const number_list *crashes, int64_t place,
                         const char *message, bool *gave)
{
    FOR_EACH (number, crashes) {
        GUARD(record_free) struct record *older = crash_load(revision->store, *number, revision->error);
        if (!older)
            return false;
        place = place ?: place_of_symbol(older);
        if (place_of_symbol(older) != place)
            continue;
        older->message = record_text(older, message);
        record_add_problem(
            older, "its own message was not read; this one is from crash %.32s, which has its functions",
            revision->newer->id);
        *gave = true;
        if (!store_revised(revision, older))
            return false;
    }
    return true;
}

static void bind_cluster(struct query *query, struct arena *arena, const char *signature)
{
    char *digest = arena_allocate(arena, SHA256_TEXT_SIZE, 1);
    sha256_hex(signature, strlen(signature), digest);
    bind_text(query, signature);
    bind_text(query, digest);
}

/* An older crash of this check is a plain abort in the same functions. The line tells two checks apart. Lines
 * also move, so a check that would otherwise be news takes the place of the latest such abort. */
static bool revise_assertion(struct revision *revision, const struct assertion *assertion)
{
    struct record *newer = revision->newer;
    struct arena *arena = &newer->arena;
    const char *ending = arena_format(arena, " [%s]", assertion->condition);
    int64_t place = place_of_symbol(newer), is_known;
    if (!text_starts_with(newer->signature, "assertion: ") || !text_ends_with(newer->signature, ending))
        return true;
    struct maybe after;
    if (!begin_search(revision, arena_format(arena, "%s at %" PRId64, newer->signature, place), &after))
        return false;
    if (!after.known)
        return true;
    const char *functions = newer->signature + strlen("assertion: ");
    GUARD(vector_release) number_list crashes = {0};
    struct query query = START("without_message");
    bind_cluster(&query, arena,
                 arena_format(arena, "abort: %.*s", (int)(strlen(functions) - strlen(ending)), functions));
    bind_integer(&query, FIRST_ANALYZER);
    bind_maybe(&query, after);
    if (!query_numbers(query, &crashes, revision->error))
        return false;
    if (!crashes.count)
        return true;
    /* What follows the condition may be the newer crash's own values. */
    const char *message = utf8_copy(arena, newer->message, assertion->length);
    bool gave = false;
    query = START("has_crashes");
    bind_cluster(&query, arena, newer->signature);
    if (!query_number(query, &is_known, revision->error) ||
        !give_message(revision, &crashes, place, message, &gave))
        return false;
    return gave || is_known || give_message(revision, &crashes, 0, message, &gave);
}

bool revise_older_crashes(struct store *store, struct ruleset *ruleset, struct record *record,
                          struct map *done, struct error *error)
{
    struct revision revision = {store, ruleset, record, done, error};
    bool is_examined = false;
    FOR_EACH (frame, &record->frames)
        is_examined |= frame->noreturn.known;
    if (record->analyzer.value < FIRST_ANALYZER || !record->id || !(is_examined || record->message))
        return true;
    if (done->keys.bytes > MIB)
        map_release(done);
    FOR_EACH (frame, &record->frames)
        if (is_dying(frame) && !revise_dying(&revision, frame))
            return false;
    struct assertion assertion = assertion_in(&record->arena, record->message);
    return !assertion.condition || revise_assertion(&revision, &assertion);
}
