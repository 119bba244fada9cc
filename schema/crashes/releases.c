#include "schema/crashes/releases.h"

#include "base/text.h"
#include "base/time.h"
#include "base/version.h"
#include "schema/crashes/intern.h"
#include "schema/query.h"

#define SQL(name, ...) query_start(store, schema_assets, "crashes/releases.sql:" name, __VA_ARGS__)

/* Remembered for a build of which nothing was said, as 0 is for what is not remembered. */
enum { NO_RELEASE = -1 };

static void version_key_function(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    const char *name = (const char *)sqlite3_value_text(values[0]);
    sqlite3_result_text(context, name ? version_key(name) : NULL, -1, free);
}

bool releases_register(struct store *store, struct error *error)
{
    int status =
        sqlite3_create_function(store_connection(store), "version_key", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                NULL, version_key_function, NULL, NULL);
    return status == SQLITE_OK || store_failure(store, error);
}

static const char *label_value(const struct record *record, const char *key)
{
    FOR_EACH (label, &record->labels)
        if (text_equal(label->key, key) && label->value && *label->value)
            return label->value;
    return NULL;
}

static const char *package_version(const struct record *record)
{
    FOR_EACH (module, &record->modules)
        if (module->version && *module->version && module->build_id &&
            text_equal(module->build_id, record->build_id))
            return module->version;
    return NULL;
}

static bool pushed_release(struct store *store, const char *build_id, int64_t *name, struct error *error)
{
    *name = recall_text(store, KEY_RELEASE, build_id);
    if (!*name) {
        GUARD(arena_release) struct arena arena = {0};
        const char *release;
        struct query query = query_start(store, schema_assets, "crashes/releases.sql:pushed", build_id);
        if (!query_text(query, &arena, &release, error) || !intern_name(store, release, name, error))
            return false;
        remember_text(store, KEY_RELEASE, build_id, *name ?: NO_RELEASE);
    }
    *name = MAX(*name, 0);
    return true;
}

bool release_of(struct store *store, const struct record *record, int64_t *name, struct error *error)
{
    const char *release = label_value(record, "release");
    if (!release)
        release = label_value(record, "version");
    if (!release)
        release = package_version(record);
    if (!release && record->build_id)
        return pushed_release(store, record->build_id, name, error);
    return intern_name(store, release, name, error);
}

const char *library_of(const struct record *record)
{
    FOR_EACH (module, &record->modules)
        if (record->symbol_module && text_equal(module->name, record->symbol_module))
            return text_equal(module->build_id, record->build_id) ? NULL : module->build_id;
    return NULL;
}

/* Whether the time is more than `margin` before any that was noted for that row. */
static bool is_earliest(struct store *store, enum key_kind kind, int64_t row, int64_t time, int64_t margin)
{
    if (!row)
        return false;
    int64_t earliest = recall_row(store, kind, row);
    if (earliest && earliest - margin <= time)
        return false;
    remember_row(store, kind, row, time);
    return true;
}

/* Inputs are read newest first, so in a storm each crash is the earliest so far. Noting all of a crash's
 * modules is expensive, and to order the builds of a library, the minute is enough. */
bool releases_note(struct store *store, const struct sighting *sighting, struct error *error)
{
    int64_t time = sighting->time.known ? sighting->time.value : time_now();
    if (is_earliest(store, KEY_EARLIEST_OF_BUILD, sighting->build, time, 0) &&
        !query_run(SQL("note_build", sighting->build, time, sighting->crash), error))
        return false;
    if (is_earliest(store, KEY_EARLIEST_OF_MODULES, sighting->modules, time, MINUTE) &&
        !query_run(SQL("note_modules", sighting->modules, time, sighting->crash), error))
        return false;
    return !is_earliest(store, KEY_EARLIEST_OF_RELEASE, sighting->release, time, 0) ||
           query_run(SQL("note_release", sighting->release, time), error);
}
