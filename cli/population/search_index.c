#include "cli/population/search_index.h"

#include "cli/output/terminal.h"
#include "epidemiology/words.h"
#include "schema/search/index.h"

enum { CRASHES_WORTH_A_WORD = 50000 };

void update_search_index(struct store *store)
{
    struct error error;
    int64_t lag = 0;
    if (search_index_lag(store, &lag, NULL) && lag > CRASHES_WORTH_A_WORD)
        complain("indexing %s for search; this is done once", counted((uint64_t)lag, "crash").text);
    if (!search_index_update(store, &error))
        complain("%s may be missed, since the index cannot be updated: %s",
                 counted((uint64_t)lag, "crash").text, error.message);
}

struct store *open_to_filter(const char *path, const struct crash_filter *filter, struct error *error)
{
    struct store *store = store_open(path, STORE_EXISTING, error);
    if (store && filter->values[filter_named("q") - FILTER_KINDS])
        update_search_index(store);
    return store;
}
