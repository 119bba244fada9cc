/* A file of records, through the rules and the store to the pages. Whatever is stored must make every page.
 */
#include "base/file.h"
#include "ingest/import/crashes.h"
#include "web/format.h"
#include "web/website.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct error error;

static void require(bool good)
{
    if (good)
        return;
    fprintf(stderr, "%s\n", error.message);
    abort();
}

static void ignore(const struct crash_import *import, const struct error *reason)
{
    (void)import, (void)reason;
}

static void check_page(struct website *website, enum page_kind kind, const char *key)
{
    GUARD(buffer_release) struct buffer page = {.limit = PAGE_MOST_BYTES};
    require(website_page(website, kind, key, &page, &error));
    require(!strstr(page.data, "<script") && strlen(page.data) == page.size);
}

static void check_pages(struct website *website, enum page_kind kind, const json_t *list, const char *key)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        check_page(website, kind, member_text(json_array_get(list, i), key));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(close) int fd = memfd_create("records", MFD_CLOEXEC);
    GUARD(free) char *path = must_format("/proc/self/fd/%d", fd);
    GUARD(store_close) struct store *store = store_open(NULL, STORE_CREATE, &error);
    GUARD(classifier_free) struct classifier *classifier = classifier_open(store, NULL, &error);
    struct crash_import import = {classifier, store, ignore};
    require(fd_write_all(fd, data, size) && import_crashes(&import, path, &error));
    if (!import.added)
        return 0;

    GUARD(website_close) struct website *website = website_open(store, &(struct prices){1}, 4, &error);
    require(website != NULL);
    for (enum page_kind kind = PAGE_OVERVIEW; kind <= PAGE_HOSTS; kind++)
        check_page(website, kind, NULL);
    check_pages(website, PAGE_CLUSTER, website->clusters, "id");
    check_pages(website, PAGE_LABEL, website->labels, "label");
    check_pages(website, PAGE_HOST, website->hosts, "host");
    return 0;
}
