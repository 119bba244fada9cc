/* A file of records, through the rules and the store to the pages. What is stored must make every page. */
#include "fuzz.h"

#include "epidemiology/snapshot.h"
#include "ingest/import/crashes.h"
#include "schema/crashes/clusters.h"
#include "web/page.h"

static struct error error;

static void ignore(UNUSED const char *reason)
{
}

static void check_page(struct website *website, enum page_kind kind, const char *key)
{
    GUARD(buffer_release) struct buffer page = {.limit = PAGE_MOST_BYTES};
    require(website_page(website, kind, key, &page, &error), &error);
    require(!strstr(page.data, "<script") && strlen(page.data) == page.size, &error);
}

/* The pages of the newest crash. */
static void check_subjects(struct website *website)
{
    GUARD(record_free)
    struct record *record = crash_load(website->store, (int64_t)website->table->count, &error);
    char cluster[CLUSTER_ID_SIZE];
    require(record && cluster_id_of_crash(website->store, (int64_t)website->table->count, cluster, &error),
            &error);
    check_page(website, PAGE_CRASH, record->id);
    check_page(website, PAGE_CLUSTER, cluster);
    check_page(website, PAGE_LABEL, record->label);
    if (record->host)
        check_page(website, PAGE_HOST, record->host);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = as_file(data, size);
    GUARD(store_close) struct store *store = store_open(NULL, STORE_CREATE, &error);
    GUARD(classifier_free) struct classifier *classifier = classifier_open(store, NULL, &error);
    struct crash_import import = {classifier, store, ignore};
    require(import_crashes(&import, path, &error), &error);
    if (!import.added)
        return 0;

    GUARD(website_free)
    struct website *website = website_new(store, &(struct website_options){{1}, size % 2});
    website->most_listed = 4;
    GUARD(crash_table_release) struct crash_table table = {0};
    require(snapshot_refresh(store, &error) && crash_table_update(&table, store, &error) &&
                website_look(website, &table, &error),
            &error);
    for (enum page_kind kind = PAGE_OVERVIEW; !page_has_key(kind); kind++)
        check_page(website, kind, NULL);
    check_subjects(website);
    return 0;
}
