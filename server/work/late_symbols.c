#include "server/work/late_symbols.h"

#include "base/stop.h"
#include "base/system/lock.h"
#include "epidemiology/words.h"
#include "ingest/runs/reanalyze.h"
#include "ingest/symbols/symbol_store.h"
#include "schema/query.h"

#include <inttypes.h>

#define START(name, ...) query_start(store, server_assets, "work/late_symbols.sql:" name, __VA_ARGS__)

enum { CRASHES_A_RUN = 20000 };

struct late_symbols {
    pthread_mutex_t lock;
    struct map arrived;
    int64_t looked_through; /* a crash's number */
};

struct round {
    struct server *server;
    struct store *store;
    struct map arrived;
    int64_t old_through;
    struct map verdicts; /* for each list of modules: what the symbol store can do for it */
    VECTOR(int64_t) chosen;
};

enum late_symbols_result { UNKNOWN, NO_HELP, HELPS, NEWLY_HELPS };

struct late_symbols *late_symbols_new(void)
{
    struct late_symbols *late = NEW(struct late_symbols);
    *late = (struct late_symbols){PTHREAD_MUTEX_INITIALIZER};
    return late;
}

void late_symbols_free(struct late_symbols *late)
{
    if (late)
        map_release(&late->arrived);
    free(late);
}

void late_symbols_arrived(struct late_symbols *late, const char *build_id)
{
    LOCKED(&late->lock);
    map_add(&late->arrived, build_id, strlen(build_id))->value = late;
}

static struct map take_arrived(struct late_symbols *late)
{
    LOCKED(&late->lock);
    struct map arrived = late->arrived;
    late->arrived = (struct map){0};
    return arrived;
}

static bool judge(const struct round *round, int64_t modules, enum late_symbols_result *verdict,
                  struct error *error)
{
    struct store *store = round->store;
    struct query query = START("lacking", modules);
    *verdict = NO_HELP;
    while (*verdict != NEWLY_HELPS && query_next(&query)) {
        const char *build_id = column_text(&query, 0), *symbol_store = round->server->symbol_store;
        if (map_get(&round->arrived, build_id, strlen(build_id)))
            *verdict = NEWLY_HELPS;
        else if (symbol_store_improves(symbol_store, build_id, column_integer(&query, 1)))
            *verdict = HELPS;
    }
    return query_finish(&query, error);
}

static bool choose(struct round *round, int64_t through, struct error *error)
{
    struct store *store = round->store;
    GUARD(query_end)
    struct query query = START("specimens", round->arrived.count ? 0 : round->old_through, through);
    while (query_next(&query)) {
        int64_t crash = column_integer(&query, 0), modules = column_integer(&query, 1);
        struct map_entry *entry = map_add(&round->verdicts, &modules, sizeof modules);
        if (!entry->value &&
            !judge(round, modules,
                   entry->value = arena_allocate(&round->verdicts.keys, 1, sizeof(enum late_symbols_result)),
                   error))
            return false;
        if (*(enum late_symbols_result *)entry->value >= (crash > round->old_through ? HELPS : NEWLY_HELPS))
            *vector_add(&round->chosen) = crash;
    }
    return query_finish(&query, error);
}

static bool reanalyze_chosen(const struct round *round, struct error *error)
{
    GUARD(classifier_free)
    struct classifier *classifier = classifier_open(round->store, &(text_list){0}, error);
    struct ingest_tally tally = {0};
    for (size_t at = 0; classifier && at < round->chosen.count && !stop_requested();) {
        GUARD(buffer_release) struct buffer condition = {.limit = MIB};
        buffer_append_text(&condition, "number IN (0");
        for (size_t end = MIN(at + CRASHES_A_RUN, round->chosen.count); at < end; at++)
            buffer_printf(&condition, ",%" PRId64, round->chosen.items[at]);
        buffer_append_text(&condition, ")");
        if (!reanalyze(&round->server->for_uploads, round->store, classifier, buffer_text(&condition), &tally,
                       error))
            return false;
    }
    if (tally.improved)
        server_log(round->server, "late symbols improved %s",
                   counted((uint64_t)tally.improved, "crash").text);
    return classifier != NULL;
}

bool late_symbols_round(struct server *server, struct store *store, struct error *error)
{
    struct late_symbols *late = server->late_symbols;
    struct round round = {server, store, take_arrived(late), late->looked_through};
    int64_t through;
    bool done = query_number(START("last"), &through, error) && choose(&round, through, error) &&
                (!round.chosen.count || reanalyze_chosen(&round, error));
    late->looked_through = done ? through : 0;
    map_release(&round.arrived);
    map_release(&round.verdicts);
    vector_release(&round.chosen);
    return done;
}
