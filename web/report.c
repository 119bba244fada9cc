#include "web/report.h"

#include "base/system/file.h"
#include "base/text.h"
#include "epidemiology/snapshot.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/crashes.h"
#include "web/parts/lists/hosts.h"

#include <dirent.h>
#include <unistd.h>

enum { CLUSTERS_OF_A_SUSPECT = 20 };

struct planned_page {
    enum page_kind kind;
    const char *key, *name;
};

struct report_plan {
    struct website *website;
    VECTOR(struct planned_page) pages;
    size_t room[PAGE_CRASH + 1]; /* how many more of each kind */
    struct arena arena;
    struct web_page reader; /* it writes nothing */
};

static void plan_release_guard(struct report_plan *plan)
{
    vector_release(&plan->pages);
    arena_release(&plan->arena);
    json_decref(plan->reader.held);
}

static void plan_page(struct report_plan *plan, enum page_kind kind, const char *key)
{
    const char *name = page_name(&plan->arena, kind, key);
    if (!plan->room[kind] || (page_has_key(kind) && !key) ||
        map_get(&plan->website->pages, name, strlen(name)))
        return;
    map_add(&plan->website->pages, name, strlen(name))->value = plan;
    *vector_add(&plan->pages) = (struct planned_page){kind, arena_copy(&plan->arena, key), name};
    plan->room[kind]--;
}

static void plan_each(struct report_plan *plan, enum page_kind kind, const struct references *keys)
{
    FOR_EACH (key, keys)
        plan_page(plan, kind, *key);
}

static void plan_clusters(struct report_plan *plan, const group_list *clusters)
{
    FOR_EACH (cluster, clusters)
        plan_page(plan, PAGE_CLUSTER, table_cluster_id(plan->website->table, cluster->value));
}

/* The evidence against a host is the crashes that its reasons cite, and clusters that are small and rank
 * last. */
static void plan_evidence(struct report_plan *plan, const struct crash_group *host)
{
    const struct host_summary *life = host_life(&plan->reader, host->name);
    for (size_t i = 0; life && i < life->reasons.count; i++)
        FOR_EACH (id, &life->reasons.items[i].crashes)
            if (plan->room[PAGE_CRASH] > plan->website->most_listed)
                plan_page(plan, PAGE_CRASH, *id);
    GUARD(vector_release) member_list members = members_with(plan->website->table, CRASH_HOST, host->value);
    GUARD(groups_release) group_list clusters = groups_of(plan->website->table, &members, CRASH_CLUSTER);
    FOR_EACH (cluster, &clusters)
        cluster->place = crashes_with(&plan->website->table->counts[CRASH_CLUSTER], cluster->value);
    groups_keep(&clusters, BY_PLACE, true, 0, CLUSTERS_OF_A_SUSPECT);
    plan_clusters(plan, &clusters);
}

/* What the lists show, then what the findings name. */
static void plan_subjects(struct report_plan *plan, const member_list *members)
{
    struct web_page *reader = &plan->reader;
    GUARD(groups_release) group_list clusters = groups_of(reader->website->table, members, CRASH_CLUSTER);
    struct page_listing listing = listing_read(reader, cluster_sorts(reader));
    clusters_keep_listed(reader, &clusters, &listing);
    plan_clusters(plan, &clusters);

    GUARD(groups_release) group_list hosts = groups_of(reader->website->table, members, CRASH_HOST);
    listing = listing_read(reader, HOST_SORTS);
    hosts_place_by_verdict(reader, &hosts, true);
    hosts_keep_listed(reader, &hosts, &listing);
    FOR_EACH (host, &hosts)
        plan_page(plan, PAGE_HOST, host->name);

    FOR_EACH (finding, &plan->website->overview.findings) {
        plan_each(plan, PAGE_CLUSTER, &finding->clusters);
        plan_each(plan, PAGE_HOST, &finding->hosts);
    }
    FOR_EACH (host, &hosts)
        if (host->place < FIRST_WATCHED_PLACE)
            plan_evidence(plan, host);
}

static bool make_plan(struct report_plan *plan, struct error *error)
{
    const struct website *website = plan->website;
    plan->reader =
        (struct web_page){plan->website, .arena = &plan->arena, .held = json_array(), .error = error};
    for (enum page_kind kind = PAGE_OVERVIEW; kind <= PAGE_CRASH; kind++) {
        plan->room[kind] = kind == PAGE_LABEL ? SIZE_MAX : 2 * website->most_listed;
        plan_page(plan, kind, NULL);
    }
    FOR_EACH (label, &website->labels)
        plan_page(plan, PAGE_LABEL, label->text);
    GUARD(vector_release) member_list members = members_within(plan->website->table, ALL_TIME);
    plan_subjects(plan, &members);
    struct page_listing listing = listing_read(&plan->reader, CRASH_SORTS);
    GUARD(vector_release) member_list newest = crashes_listed(&plan->reader, &members, &listing);
    FOR_EACH_MEMBER (crash, &newest)
        plan_page(plan, PAGE_CRASH, crash_id(&plan->reader, crash));
    return !plan->reader.failed;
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

static bool check_way_is_clear(const struct report_plan *plan, const char *folder, struct error *error)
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
static bool write_pages(const struct report_plan *plan, struct report *report, struct error *error)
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
    GUARD(crash_table_release) struct crash_table table = {0};
    if (!snapshot_refresh(store, error) || !crash_table_update(&table, store, error))
        return false;
    GUARD(website_free) struct website *website = website_new(store, &report->options);
    GUARD(plan_release) struct report_plan plan = {website};
    website->most_listed = report->most_listed;
    if (!website_look(website, &table, error) || !make_plan(&plan, error) ||
        !check_way_is_clear(&plan, report->folder, error))
        return false;
    return write_pages(&plan, report, error) && remove_stale_pages(website, report, error);
}
