/* Addresses of live pages: a path on the first line, then NAME=VALUE on each. */
#include "fuzz.h"

#include "base/text.h"
#include "epidemiology/snapshot.h"
#include "rules/classifier.h"
#include "web/page.h"

static struct error error;

static struct website *small_site(void)
{
    struct store *store = store_open(NULL, STORE_CREATE, &error);
    GUARD(classifier_free) struct classifier *classifier = classifier_open(store, NULL, &error);
    for (int64_t n = 0; n < 60; n++) {
        GUARD(record_free) struct record *record = record_new();
        struct put_result result;
        record->id = arena_format(&record->arena, "ab%ld", n);
        record->host = arena_format(&record->arena, "h%ld", n % 3);
        record->time = (struct maybe){20454 * DAY + n * HOUR, n > 0};
        record_set_label(record, "k", "v");
        vector_add(&record->frames)->function = arena_format(&record->arena, "f%ld", n % 4);
        require(classifier_put(classifier, record, PUT_MERGE, &result, &error), &error);
    }
    struct website *website = website_new(store, &(struct website_options){0});
    require(store_commit(store, &error) && snapshot_refresh(store, &error), &error);
    static struct crash_table table;
    require(crash_table_update(&table, store, &error) && website_look(website, &table, &error), &error);
    return website;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct website *website;
    GUARD(arena_release) struct arena arena = {0};
    GUARD(buffer_release) struct buffer out = {.limit = PAGE_MOST_BYTES};
    GUARD(json_decref) json_t *query = json_object();
    GUARD(json_decref) json_t *held = json_array();
    char *rest = arena_copy_span(&arena, data, size);
    struct page_request request = {strsep(&rest, "\n"), query, .viewer = {true, size % 2}};
    while (rest) {
        char *value = strsep(&rest, "\n");
        const char *name = strsep(&value, "=");
        json_object_set_new(query, name, json_string(value));
    }
    website = website ? website : small_site();
    struct web_page page = {website, .out = &out, &arena, held, &error, .request = &request};
    page.kind = page_at(request.path, &page.key);
    if (page.kind >= PAGE_SIGN_IN)
        return 0;
    website_write(&page);
    require(!page.failed || (page.status >= 400 && page.status < 500), &error);
    const char *script = strstr(buffer_text(&out), "<script");
    require(!script ||
                (text_starts_with(script, "<script defer src=\"/assets/") && !strstr(script + 1, "<script")),
            &error);
    return 0;
}
