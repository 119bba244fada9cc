#include "ingest/store/specimens.h"

#include "analyzer/analyzer.h"
#include "base/system/file.h"
#include "epidemiology/table/groups.h"
#include "ingest/specimen.h"
#include "ingest/symbols/wants.h"

#include <fcntl.h>
#include <unistd.h>

#define START(name, ...) query_start(store, ingest_assets, "store/specimens.sql:" name, __VA_ARGS__)

static bool count_alike(struct store *store, const struct record *record, const struct put_result *put,
                        int64_t *count, struct error *error)
{
    return query_number(START("count", put->cluster, record->build_id, SPECIMEN_QUOTA), count, error);
}

bool specimen_offer(struct store *store, const struct finding *finding, const struct put_result *put,
                    bool *quota_full, struct error *error)
{
    int64_t has_one, count = 0;
    *quota_full = false;
    if (!finding->specimen.size || !put->crash)
        return true;
    if (!query_number(START("exists", put->crash), &has_one, error) ||
        (!has_one && !record_lacks_names(finding->record) &&
         !count_alike(store, finding->record, put, &count, error)))
        return false;
    *quota_full = count >= SPECIMEN_QUOTA - 1;
    if (has_one ? !put->new_analysis : count >= SPECIMEN_QUOTA)
        return true;
    struct query query = START("put", put->crash, put->cluster, finding->record->build_id);
    bind_blob(&query, finding->specimen.bytes, finding->specimen.size);
    return query_finish(&query, error);
}

bool specimen_load(struct store *store, int64_t crash, struct buffer *out, struct error *error)
{
    struct query query = START("load", crash);
    if (query_next(&query)) {
        size_t size;
        const void *bytes = column_blob(&query, 0, &size);
        buffer_append(out, bytes, size);
    }
    return query_finish(&query, error);
}

bool specimen_unpack(struct store *store, int64_t crash, struct buffer *core, struct error *error)
{
    GUARD(buffer_release) struct buffer stored = {.limit = 2 * SPECIMEN_MOST_BYTES};
    return specimen_load(store, crash, &stored, error) &&
           (!stored.size || specimen_decompress((struct block){(uint8_t *)stored.data, stored.size}, core) ||
            failure(error, "%s: the stored specimen is damaged", store_path(store)));
}

bool specimen_export(struct store *store, int64_t crash, const char *path, struct error *error)
{
    GUARD(buffer_release) struct buffer core = {.limit = SPECIMEN_MOST_BYTES};
    if (!specimen_unpack(store, crash, &core, error))
        return false;
    if (!core.size)
        return failure(error,
                       "this crash has no specimen: they are kept for the first %d crashes of a "
                       "cluster and build, and the view 'specimens' lists them",
                       SPECIMEN_QUOTA);
    GUARD(close) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return (fd >= 0 && fd_write_all(fd, core.data, core.size)) ||
           failure_errno(error, "cannot write %s", path);
}

struct query missing_symbols_query(struct store *store, const struct crash_table *table, struct arena *arena)
{
    GUARD(vector_release) member_list members = members_within(table, ALL_TIME);
    GUARD(groups_release) group_list lists = groups_of(table, &members, CRASH_MODULES);
    GUARD(buffer_release) struct buffer counts = {.limit = GIB};
    groups_find_times(&lists);
    FOR_EACH (list, &lists)
        buffer_add_item(&counts, ",", "[%u,%u,%ld]", list->value, list->crashes, list->last);
    struct query query = START("missing_symbols", arena_format(arena, "[%s]", buffer_text(&counts)));
    return query;
}
