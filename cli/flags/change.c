#include "cli/flags/change.h"

#include "schema/crashes/clusters.h"

struct change flag_change(const struct invocation *call)
{
    return (struct change){flag_text(call, "author") ?: getenv("USER")};
}

bool cluster_argument(struct store *store, const char *id, int64_t *cluster, struct error *error)
{
    if (!cluster_find(store, id, cluster, error))
        return false;
    return *cluster || failure(error, "no cluster has the id '%s'; 'epicore clusters' lists them", id);
}
