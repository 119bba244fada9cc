/* Walks files and folders of samples, and feeds each to readings.h. */
#include "base/system/file.h"
#include "base/system/json_stream.h"
#include "base/text.h"
#include "ingest/samples/readings.h"
#include "record/facts/pattern.h"

#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REFUSALS_OF_A_WRONG_FILE = 20 };

static void describe_file(struct readings *readings, const char *path, struct facts *facts)
{
    const struct sample_import *import = readings->import;
    struct stat status;
    bool is_saved = !(strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status)) &&
                    S_ISREG(status.st_mode) && status.st_size;
    readings->file_time = is_saved ? time_from_timespec(status.st_mtim) : time_now();
    patterns_match(&import->path_patterns, path, facts);
    readings->time = import->time ? import->time : facts_time(facts).value;
    readings->host = import->host;
    FOR_EACH (fact, &facts->list)
        if (!readings->host && text_equal(fact->key, "host"))
            readings->host = fact->value;
}

static bool import_stream(struct readings *readings, struct json_stream *stream, struct error *error)
{
    struct sample_import *import = readings->import;
    struct json_item item;
    struct error reason;
    for (enum json_step step; (step = json_stream_next(stream, &item, &reason)) != JSON_END;) {
        if (step == JSON_UNREADABLE || (!readings->taken && readings->refused >= REFUSALS_OF_A_WRONG_FILE)) {
            import_refuse(import, "%s: %s", readings->name,
                          step == JSON_UNREADABLE ? reason.message : "the rest was not read");
            return true;
        }
        size_t held = import->batch.samples.count;
        readings->line = item.line;
        if (step == JSON_ITEM)
            readings_take_object(readings, item.text, item.size);
        else if (*item.text == '{' || !item.size)
            import_refuse(import, "%s:%zu: %s", readings->name, item.line, reason.message);
        else
            readings_take_line(readings, item.text);
        /* No finished reading is held back while a pipe is silent. */
        bool waits = (step == JSON_ITEM || import->batch.samples.count > held) && json_stream_is_dry(stream);
        if (!(waits ? sample_import_flush(import, error) : sample_import_flush_if_full(import, error)))
            return false;
    }
    readings_finish(readings);
    if (readings->line && !readings->taken && !readings->refused)
        import_refuse(import, "%s has none of the series that are imported; --metrics REGEX names others",
                      readings->name);
    return true;
}

static bool import_file(struct sample_import *import, const char *path, struct error *error)
{
    struct error reason;
    GUARD(json_stream_close) struct json_stream *stream = json_stream_open(path, &reason);
    if (!stream) {
        import_refuse(import, "%s", reason.message);
        return true;
    }
    GUARD(facts_release) struct facts facts = {0};
    GUARD(readings_release) struct readings readings = {import, input_name(path)};
    describe_file(&readings, path, &facts);
    return import_stream(&readings, stream, error);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

DEFINE_GUARD(FTS *, fts_close)

bool import_sample_files(struct sample_import *import, const char *path, struct error *error)
{
    struct stat status;
    if (!strcmp(path, "-") || stat(path, &status) || !S_ISDIR(status.st_mode))
        return import_file(import, path, error);
    GUARD(fts_close)
    FTS *walk = fts_open((char *const[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return failure_errno(error, "%s", path);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_level && *entry->fts_name == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            import_refuse(import, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F && !import_file(import, entry->fts_path, error))
            return false;
    }
    return true;
}
