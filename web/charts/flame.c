/* The flame graph. */
#include "record/plain_name.h"
#include "web/charts/charts.h"

enum {
    MOST_SAMPLED = 1000,
    MOST_FRAMES_READ = 3000,
    MOST_DEPTH = 24,
    ROW_HEIGHT = 21,
    NARROWEST_ONE_IN = 400,
    NAMED_ONE_IN = 25
};

/* One distinct stack, outermost frame first. */
struct path {
    const char *names[MOST_DEPTH], *modules[MOST_DEPTH];
    size_t depth;
    int64_t crashes;
};

struct flame {
    struct web_page *page;
    int64_t total;
    size_t depth;
};

struct named_frame {
    const char *name; /* NULL for one that is left out */
    const char *module;
};

/* Stacks share most of their frames, so `known` keeps each that has been read. */
static const struct named_frame *frame_numbered(struct web_page *page, struct map *known, int64_t number)
{
    enum { FUNCTION, MODULE };
    struct map_entry *entry = map_add(known, &number, sizeof number);
    if (entry->value)
        return entry->value;
    struct named_frame *frame = entry->value = arena_allocate(page->arena, 1, sizeof *frame);
    struct query query = web_query(page->website->store, "trusted_frame", number);
    if (query_next(&query)) {
        frame->module = arena_copy(page->arena, column_text(&query, MODULE));
        frame->name = column_text(&query, FUNCTION)
                          ? plain_name(page->arena, arena_copy(page->arena, column_text(&query, FUNCTION)))
                          : arena_format(page->arena, "[%s]", frame->module ? frame->module : "unknown");
    }
    page_check(page, query_finish(&query, page->error));
    return frame;
}

/* Puts a caller before the rest, with recursion folded. False once the path is whole. */
static bool add_caller(struct path *path, const struct named_frame *frame)
{
    if (!frame->name || (path->depth && !strcmp(frame->name, path->names[0])))
        return true;
    memmove(path->names + 1, path->names, path->depth * sizeof *path->names);
    memmove(path->modules + 1, path->modules, path->depth * sizeof *path->modules);
    path->names[0] = frame->name;
    path->modules[0] = frame->module;
    return ++path->depth < MOST_DEPTH && strcmp(frame->name, "main");
}

/* Keeps the innermost frames, down to main. */
static void load_path(struct web_page *page, struct map *known, int64_t stack, const char *returned_from,
                      struct path *path)
{
    bool open =
        !returned_from || add_caller(path, &(struct named_frame){plain_name(page->arena, returned_from), ""});
    struct query query = web_query(page->website->store, "part_items", stack);
    while (query_next(&query) && open)
        open = add_caller(path, frame_numbered(page, known, column_integer(&query, 1)));
    page_check(page, query_finish(&query, page->error));
}

static int by_names(const void *a, const void *b)
{
    const struct path *first = a, *second = b;
    for (size_t depth = 0; depth < first->depth && depth < second->depth; depth++) {
        int order = strcmp(first->names[depth], second->names[depth]);
        if (order)
            return order;
    }
    return COMPARE(first->depth, second->depth);
}

static bool is_library(const char *module)
{
    return !module || strstr(module, ".so");
}

/* For a narrow frame, where the namespace would be all that shows. */
static const char *unqualified(const char *name)
{
    for (const char *colons; (colons = strstr(name, "::")) && colons[2];)
        name = colons + 2;
    return name;
}

static void draw_frame(const struct flame *flame, const struct path *path, size_t depth, int64_t left,
                       int64_t crashes)
{
    struct web_page *page = flame->page;
    const char *name = path->names[depth];
    double share = (double)crashes / (double)flame->total;
    int shade = (int)((strlen(name) + (unsigned char)*name) % 4);
    html(page->out,
         "<svg x=\"%.2f%%\" width=\"%.2f%%\" y=\"%zu\" height=\"%d\"><title>%.200s: %s</title>"
         "<rect class=\"%s%d\" width=\"100%%\" height=\"100%%\" rx=\"3\"/>",
         100.0 * (double)left / (double)flame->total, 100 * share, (flame->depth - 1 - depth) * ROW_HEIGHT,
         ROW_HEIGHT, name, format_share(page->arena, share),
         is_library(path->modules[depth]) ? "cool" : "warm", shade);
    if (crashes * NAMED_ONE_IN >= flame->total)
        html(page->out, "<text x=\"5\" y=\"14\">%.120s</text>", share < 0.25 ? unqualified(name) : name);
    html(page->out, "</svg>");
}

/* The paths agree below `depth`, and start `left` crashes from the edge. */
static void draw_level(const struct flame *flame, const struct path *paths, size_t count, size_t depth,
                       int64_t left)
{
    for (size_t first = 0, next; first < count; first = next) {
        int64_t crashes = paths[first].crashes;
        bool reaches = paths[first].depth > depth;
        for (next = first + 1;
             reaches && next < count && !strcmp(paths[next].names[depth], paths[first].names[depth]); next++)
            crashes += paths[next].crashes;
        if (reaches && crashes * NARROWEST_ONE_IN >= flame->total) {
            draw_frame(flame, &paths[first], depth, left, crashes);
            draw_level(flame, paths + first, next - first, depth + 1, left);
        }
        left += crashes;
    }
}

typedef VECTOR(struct path) path_list;

/* The distinct paths of some evenly spaced members, and how many those were. It strides through them by a
 * prime past their number, so that they are still spread out if it has to stop early. */
static size_t sample_paths(struct web_page *page, const member_list *members, path_list *paths)
{
    enum { STRIDE = 1619 };
    GUARD(map_release) struct map seen = {0};
    GUARD(map_release) struct map frames = {0};
    size_t size = MIN(members->count, MOST_SAMPLED), taken = 0;
    struct path *loaded = arena_allocate(page->arena, size, sizeof *loaded);
    for (; taken < size && frames.count < MOST_FRAMES_READ; taken++) {
        const struct crash_row *member = members->items[taken * STRIDE % size * members->count / size];
        const char *returned_from = page_look_up(
            page, web_query(page->website->store, "returned_from", crash_value(member, CRASH_NUMBER)));
        const char *key = arena_format(page->arena, "%u %s", crash_value(member, CRASH_STACK),
                                       returned_from ? returned_from : "");
        struct map_entry *entry = map_add(&seen, key, strlen(key));
        if (!entry->value)
            load_path(page, &frames, crash_value(member, CRASH_STACK), returned_from,
                      entry->value = &loaded[seen.count - 1]);
        ((struct path *)entry->value)->crashes++;
    }
    for (size_t i = 0; i < seen.count; i++)
        *vector_add(paths) = loaded[i];
    return taken;
}

void chart_flame(struct web_page *page, const member_list *members)
{
    GUARD(vector_release) path_list paths = {0};
    size_t size = sample_paths(page, members, &paths);
    struct flame flame = {.page = page, .total = (int64_t)size};
    vector_sort(&paths, by_names);
    FOR_EACH (path, &paths)
        flame.depth = MAX(flame.depth, path->depth);
    /* One stack makes no graph. */
    if (paths.count < 2 || !by_names(paths.items, paths.items + paths.count - 1))
        return;
    card_start(page, "Flame graph",
               arena_format(page->arena, "Callers are below; width is the share of %s%s",
                            size < members->count ? "a sample of " : "",
                            format_crashes(page->arena, flame.total)));
    html(page->out, "<div class=\"flame\"><svg role=\"img\" aria-label=\"Flame graph\" height=\"%zu\">",
         flame.depth * ROW_HEIGHT);
    draw_level(&flame, paths.items, paths.count, 0, 0);
    html(page->out, "</svg></div>");
    card_finish(page);
}
