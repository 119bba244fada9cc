#include "web/report.h"

#include "base/file.h"
#include "base/text.h"
#include "web/format.h"
#include "web/queries.h"
#include "web/website.h"

#include <dirent.h>
#include <unistd.h>

enum { CLUSTERS_OF_A_SUSPECT = 20 };
DEFINE_GUARD(DIR *, closedir)

struct planned_page {
    enum page_kind kind;
    const char *key, *name;
};

struct plan {
    struct website *website;
    VECTOR(struct planned_page) pages;
    size_t room[PAGE_HOST + 1]; /* how many more of each kind */
    struct arena arena;
};

static void plan_release_guard(struct plan *plan)
{
    vector_release(&plan->pages);
    arena_release(&plan->arena);
}

static void plan_page(struct plan *plan, enum page_kind kind, const char *key)
{
    const char *name = page_name(&plan->arena, kind, key);
    if (!plan->room[kind] || map_get(&plan->website->pages, name, strlen(name)))
        return;
    map_add(&plan->website->pages, name, strlen(name))->value = plan;
    *vector_add(&plan->pages) = (struct planned_page){kind, arena_copy(&plan->arena, key), name};
    plan->room[kind]--;
}

/* An array of keys, or of objects that have one under `member`. */
static void plan_each(struct plan *plan, enum page_kind kind, const json_t *array, const char *member)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        plan_page(plan, kind, member ? member_text(item, member) : json_string_value(item));
    }
}

/* The evidence against a host is clusters of one crash each, which rank last. */
static bool plan_evidence(struct plan *plan, const json_t *host, struct error *error)
{
    struct query query = web_query(plan->website->store, "clusters_on_host");
    bind_text(&query, member_text(host, "host"));
    bind_integer(&query, CLUSTERS_OF_A_SUSPECT);
    while (query_next(&query))
        plan_page(plan, PAGE_CLUSTER, column_text(&query, 0));
    return query_finish(&query, error);
}

static bool make_plan(struct plan *plan, size_t most_listed, struct error *error)
{
    const struct website *website = plan->website;
    json_t *item;
    size_t index;
    for (enum page_kind kind = PAGE_OVERVIEW; kind <= PAGE_HOST; kind++)
        plan->room[kind] = kind == PAGE_LABEL ? SIZE_MAX : 2 * most_listed;
    plan_page(plan, PAGE_OVERVIEW, NULL);
    plan_page(plan, PAGE_CLUSTERS, NULL);
    plan_page(plan, PAGE_HOSTS, NULL);
    plan_each(plan, PAGE_LABEL, website->labels, "label");
    plan_each(plan, PAGE_CLUSTER, website->clusters, "id");
    plan_each(plan, PAGE_HOST, website->hosts, "host");
    json_array_foreach (json_object_get(website->overview, "findings"), index, item) {
        plan_each(plan, PAGE_CLUSTER, json_object_get(item, "clusters"), NULL);
        plan_each(plan, PAGE_HOST, json_object_get(item, "hosts"), NULL);
    }
    json_array_foreach (website->hosts, index, item)
        if (text_equal(member_text(item, "verdict"), "suspect") && !plan_evidence(plan, item, error))
            return false;
    return true;
}

/* A page names itself, so a user's copy of one under another name is not ours. */
static bool is_our_page(const char *path)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *prologue = page_prologue(&arena, path_base_name(path));
    size_t size = strlen(prologue);
    char *start = arena_allocate(&arena, size, 1);
    struct stat status;
    GUARD(close)
    int fd = !lstat(path, &status) && S_ISREG(status.st_mode) ? file_open_regular(path, &status) : -1;
    return fd >= 0 && fd_read_at(fd, start, size, 0) == (ssize_t)size && !memcmp(start, prologue, size);
}

static bool check_way_is_clear(const struct plan *plan, const char *folder, struct error *error)
{
    FOR_EACH (page, &plan->pages) {
        GUARD(free) char *path = must_format("%s/%s", folder, page->name);
        struct stat status;
        if (!lstat(path, &status) && !is_our_page(path))
            return failure(error, "%s is not a page of an earlier report; move it, or give another --out",
                           path);
    }
    return true;
}

/* Backwards, so that the overview, which links to the rest, is written last. */
static bool write_pages(const struct plan *plan, struct report *report, struct error *error)
{
    GUARD(buffer_release) struct buffer text = {.limit = PAGE_MOST_BYTES};
    for (size_t i = plan->pages.count; i-- > 0; report->written++) {
        const struct planned_page *page = &plan->pages.items[i];
        GUARD(free) char *path = must_format("%s/%s", report->folder, page->name);
        buffer_truncate(&text, 0);
        if (!website_page(plan->website, page->kind, page->key, &text, error) ||
            !file_replace(path, text.data, text.size, error))
            return false;
    }
    return true;
}

static bool remove_stale_pages(const struct website *website, struct report *report, struct error *error)
{
    GUARD(closedir) DIR *listing = opendir(report->folder);
    if (!listing)
        return failure_errno(error, "cannot list %s", report->folder);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        GUARD(free) char *path = must_format("%s/%s", report->folder, entry->d_name);
        if (!text_ends_with(path, ".html") ||
            map_get(&website->pages, entry->d_name, strlen(entry->d_name)) || !is_our_page(path))
            continue;
        if (unlink(path))
            return failure_errno(error, "cannot remove %s", path);
        report->removed++;
    }
    return true;
}

bool report_write(struct store *store, struct report *report, struct error *error)
{
    if (!folder_create(report->folder, error))
        return false;
    GUARD(website_close)
    struct website *website = website_open(store, &report->prices, report->most_listed, error);
    GUARD(plan_release) struct plan plan = {website};
    return website && make_plan(&plan, report->most_listed, error) &&
           check_way_is_clear(&plan, report->folder, error) && write_pages(&plan, report, error) &&
           remove_stale_pages(website, report, error);
}
