#include "record/facts/facts.h"

#include "base/text.h"
#include "base/time.h"
#include "record/facts/spellings.h"

#include <strings.h>

static const char *const *const FIELDS[] = {TIME_SPELLINGS, HOST_SPELLINGS, CPU_SPELLINGS,
                                            CPU_MODEL_SPELLINGS};

/* The field that the key names, in any letter case; or NULL. */
static const char *field_of(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        if (!strcasecmp(key, FIELDS[i][0]))
            return FIELDS[i][0];
    return NULL;
}

bool fact_is_field(const char *key)
{
    return field_of(key) != NULL;
}

/* A table with blank cells in the column is often saved with "3.0". */
static bool read_cpu(const char *text, int64_t *cpu)
{
    char *end;
    double number = strtod(text, &end);
    if (*end || !(number >= 0 && number <= FACT_MOST_CPU))
        return false;
    *cpu = (int64_t)number;
    return (double)*cpu == number;
}

bool facts_add(struct facts *facts, enum origin origin, const char *key, const char *value,
               struct error *error)
{
    GUARD(free) char *copy = must_copy(value);
    value = text_trim(copy);
    key = field_of(key) ?: key;
    if (!*value)
        return true;
    if (!*key || strlen(key) > FACT_MOST_KEY)
        return failure(error, "a label's key must have 1 to %d bytes", FACT_MOST_KEY);
    if (facts->list.count >= FACTS_MOST)
        return failure(error, "more than %d labels", FACTS_MOST);

    int64_t number = 0;
    if (!strcmp(key, "time") && !time_parse(value, &number, error))
        return false;
    if (!strcmp(key, "cpu") && !read_cpu(value, &number))
        return failure(error, "'%s' is not the number of a logical CPU (0 to %d)", value, FACT_MOST_CPU);
    *vector_add(&facts->list) = (struct fact){origin, arena_copy(&facts->arena, key),
                                              utf8_copy(&facts->arena, value, RECORD_MOST_TEXT), number};
    return true;
}

void facts_offer(struct facts *facts, enum origin origin, const char *key, const char *value)
{
    struct error ignored;
    if (value)
        (void)!facts_add(facts, origin, key, value, &ignored);
}

void facts_offer_time(struct facts *facts, enum origin origin, int64_t time)
{
    /* Reproducible archives date everything 1970 or 1980. */
    if (time > 11 * 365 * DAY)
        *vector_add(&facts->list) = (struct fact){origin, "time", "", time};
}

/* Docker names a container with 12 hex digits. A Kubernetes deployment ends a pod's name with a hash and a
 * suffix, both from an alphabet without vowels. */
static bool names_a_container(const char *name)
{
    static const char GENERATED[] = "bcdfghjklmnpqrstvwxz2456789";
    size_t length = strlen(name);
    if (length == 12 && text_is_made_of(name, HEX_DIGITS))
        return true;
    const char *suffix = strrchr(name, '-');
    const char *hash = suffix ? memrchr(name, '-', suffix - name) : NULL;
    if (!hash || strlen(suffix) != 6 || strspn(suffix + 1, GENERATED) != 5)
        return false;
    size_t digits = suffix - hash - 1;
    return digits >= 8 && digits <= 10 && strspn(hash + 1, GENERATED) == digits;
}

void facts_offer_hostname(struct facts *facts, enum origin origin, const char *name)
{
    GUARD(free) char *copy = must_copy(name);
    name = copy ? text_trim(copy) : NULL;
    if (name && !text_among(name, (const char *const[]){"localhost", "localhost.localdomain", NULL}))
        facts_offer(facts, origin, names_a_container(name) ? "pod" : "host", name);
}

static const char *const *spellings_with(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        if (key_among(key, FIELDS[i]))
            return FIELDS[i];
    return NULL;
}

bool fact_is_spelled(const char *key)
{
    return spellings_with(key) != NULL;
}

/* The new claim is the last one. */
static void demote_lesser_spelling(struct facts *facts, const char *const *spellings)
{
    struct fact *added = &facts->list.items[facts->list.count - 1];
    for (struct fact *earlier = facts->list.items; earlier < added; earlier++) {
        if (!earlier->spelled || strcmp(earlier->key, added->key))
            continue;
        bool is_better = key_rank(added->spelled, spellings) < key_rank(earlier->spelled, spellings);
        struct fact *lesser = is_better ? earlier : added;
        lesser->key = TAKE(lesser->spelled);
        return;
    }
}

bool facts_add_spelled(struct facts *facts, enum origin origin, const char *key, const char *value,
                       struct error *error)
{
    const char *const *spellings = spellings_with(key);
    size_t before = facts->list.count;
    if (!spellings)
        return facts_add(facts, origin, key, value, error);
    /* A collector's "hostname" is what the process saw, which in a container is not the host's. */
    if (origin < ORIGIN_FLAG && key_is(key, "hostname"))
        facts_offer_hostname(facts, origin, value);
    else if (!facts_add(facts, origin, spellings[0], value, error))
        return false;
    if (facts->list.count > before && !strcmp(facts->list.items[before].key, spellings[0])) {
        facts->list.items[before].spelled = arena_copy(&facts->arena, key);
        demote_lesser_spelling(facts, spellings);
    }
    return true;
}

void facts_append(struct facts *facts, const struct facts *more)
{
    FOR_EACH (fact, &more->list)
        *vector_add(&facts->list) = (struct fact){fact->origin, arena_copy(&facts->arena, fact->key),
                                                  arena_copy(&facts->arena, fact->value), fact->number};
}

/* Whether the fact beats what the record has; if so, notes its origin. */
static bool prevails(const struct fact *fact, enum origin *from)
{
    if (fact->origin < *from)
        return false;
    *from = fact->origin;
    return true;
}

static void apply(const struct fact *fact, struct record *record)
{
    if (!strcmp(fact->key, "time")) {
        if (prevails(fact, &record->time_from))
            record->time = known(fact->number);
    } else if (!strcmp(fact->key, "cpu")) {
        if (prevails(fact, &record->cpu_from))
            record->cpu = known(fact->number);
    } else if (!strcmp(fact->key, "host")) {
        if (prevails(fact, &record->host_from))
            record->host = record_text(record, fact->value);
    } else if (!strcmp(fact->key, "cpu_model")) {
        if (prevails(fact, &record->cpu_model_from))
            record->cpu_model = record_text(record, fact->value);
    } else {
        record_set_label(record, fact->key, fact->value);
    }
}

void facts_apply(const struct facts *facts, struct record *record)
{
    for (enum origin origin = ORIGIN_NONE; origin < ORIGIN_COUNT; origin++)
        FOR_EACH (fact, &facts->list)
            if (fact->origin == origin)
                apply(fact, record);
}

struct maybe facts_time(const struct facts *facts)
{
    const struct fact *best = NULL;
    FOR_EACH (fact, &facts->list)
        if (!strcmp(fact->key, "time") && (!best || fact->origin >= best->origin))
            best = fact;
    return best ? known(best->number) : (struct maybe){0};
}

void facts_release(struct facts *facts)
{
    arena_release(&facts->arena);
    vector_release(&facts->list);
}
