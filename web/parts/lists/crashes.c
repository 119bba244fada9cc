#include "web/parts/lists/crashes.h"

#include "base/text.h"
#include "epidemiology/table/ranking.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/table.h"
#include "web/parts/tally.h"

enum { LATEST = 8, BUILD_DIGITS = 8 };

/* The key is a column; CRASH_NUMBER stands for the time. */
const struct sort CRASH_SORTS[] = {{"time", CRASH_NUMBER},           {"host", CRASH_HOST, true},
                                   {"program", CRASH_PROGRAM, true}, {"label", CRASH_LABEL, true},
                                   {"cpu", CRASH_CPU, true},         {0}};

/* For each of the column's names, its place in alphabetical order, from 1. */
static const uint32_t *alphabet_of(struct web_page *page, enum crash_column column)
{
    const struct counts *counts = &page->website->table->counts[column];
    GUARD(groups_release) group_list names = {0};
    for (uint32_t value = 1; value < counts->crashes.count; value++)
        if (counts->crashes.items[value])
            vector_add(&names)->value = value;
    groups_place_by_name(page->website->table, &names);
    uint32_t *places = arena_allocate(page->arena, column_size(page->website->table, column), sizeof *places);
    FOR_EACH (name, &names)
        places[name->value] = (uint32_t)name->place + 1;
    return places;
}

struct crash_order {
    const member_list *members;
    enum crash_column column;
    const uint32_t *alphabet;
    int64_t direction;
};

/* Crashes arrive roughly in time order, and the newest are met first unless the oldest are asked for. What is
 * unknown comes last, and among equals the newest first. */
static inline __attribute__((always_inline)) struct rank rank_crash(const void *context, size_t step)
{
    const struct crash_order *order = context;
    bool is_time = order->column == CRASH_NUMBER;
    size_t place = is_time && order->direction > 0 ? step : order->members->count - 1 - step;
    const struct crash_row *row = order->members->items[place];
    int64_t key = is_time ? time_of(row) + 1 : crash_value(row, order->column);
    if (order->alphabet)
        key = order->alphabet[key];
    return (struct rank){key ? order->direction * key : INT64_MAX,
                         ~(uint32_t)(MAX(time_of(row), 0) / (2 * SECOND)), ~(uint32_t)place};
}

member_list crashes_listed(struct web_page *page, const member_list *members, struct page_listing *listing)
{
    enum crash_column column = listing->sort.key;
    const struct crash_order order = {
        members, column, column == CRASH_NUMBER || column == CRASH_CPU ? NULL : alphabet_of(page, column),
        listing->sort.ascending ? 1 : -1};
    GUARD(vector_release)
    rank_list ranks =
        rank_places(members->count, rank_crash, &order, listing->from, listing->from + listing->rows);
    listing->total = members->count;
    member_list listed = {0};
    FOR_EACH (rank, &ranks)
        *vector_add(&listed) = members->items[~rank->index];
    return listed;
}

const char *crash_id(struct web_page *page, const struct crash_row *row)
{
    const char *id =
        page_look_up(page, web_query(page->website->store, "crash_id", crash_value(row, CRASH_NUMBER)));
    return id ? id : "";
}

static void write_row(struct web_page *page, const struct crash_row *row)
{
    const char *id = crash_id(page, row);
    html(page->out, "<tr><td>");
    link_or_text(page, page_address(page, PAGE_CRASH, id), "moment",
                 time_of(row) < 0 ? "unknown" : format_time(page->arena, time_of(row), AS_MOMENT));
    if (page->kind != PAGE_CLUSTER) {
        html(page->out, "</td><td class=\"wide\"><div class=\"who\"><i class=\"dot c%d\" title=\"%s\"></i>",
             colour_of_number(page->website, crash_value(row, CRASH_LABEL)),
             page_name_text(page, crash_value(row, CRASH_LABEL)));
        link_cluster(page,
                     cluster_numbered(page, crash_value(row, CRASH_CLUSTER), crash_value(row, CRASH_LABEL)));
        html(page->out, "</div></td><td class=\"spare quiet\">%s",
             page_name_text(page, crash_value(row, CRASH_LABEL)));
    }
    if (page->kind != PAGE_HOST) {
        html(page->out, "</td><td class=\"%s\"><div class=\"who\">",
             page->kind == PAGE_CLUSTER ? "wide" : "extra short");
        if (crash_value(row, CRASH_HOST))
            link_host(page, page_name_text(page, crash_value(row, CRASH_HOST)));
        html(page->out, "</div>");
    }
    html(page->out, "</td><td class=\"extra short\"><div class=\"cut\">%.80s</div></td>",
         page_name_text(page, crash_value(row, CRASH_PROGRAM)));
    const char *release = page_name_text(page, crash_value(row, CRASH_RELEASE));
    const char *build = page_name_text(page, crash_value(row, CRASH_BUILD)),
               *list = page_address(page, PAGE_CRASHES, NULL);
    html(page->out, "<td class=\"extra short quiet\" title=\"%.64s\"><div class=\"who\">", build);
    if (build || release)
        link_or_text(page, page->request && build ? address_with(page->arena, list, "build_id", build) : NULL,
                     "plain cut", release ?: utf8_copy(page->arena, build, BUILD_DIGITS));
    html(page->out, "</div></td>");
    html(page->out, "<td class=\"number extra\">%s</td>",
         crash_value(row, CRASH_CPU) ? format_count(page->arena, crash_value(row, CRASH_CPU) - 1) : "–");
    html(page->out, "<td class=\"%s quiet\"><code>%s</code></td></tr>\n",
         page->kind == PAGE_CLUSTER ? "extra" : "spare", utf8_copy(page->arena, id, CRASH_ID_DIGITS));
}

void part_crash_table(struct web_page *page, const member_list *crashes, const struct page_listing *listing)
{
    bool of_cluster = page->kind == PAGE_CLUSTER;
    const struct html_column columns[] = {
        {"Time", "", "time"},
        {"Cluster", .left_out = of_cluster},
        {"Label", "spare", "label", .left_out = of_cluster},
        {"Host", of_cluster ? "" : "extra", "host", .left_out = page->kind == PAGE_HOST},
        {"Program", "extra", "program"},
        {"Build", "extra"},
        {"CPU", "number extra", "cpu"},
        {"ID", of_cluster ? "extra" : "spare"},
        {0},
    };
    table_start(page, "dense", listing, columns);
    FOR_EACH_MEMBER (row, crashes)
        write_row(page, row);
    table_finish(page);
}

void part_latest(struct web_page *page, const member_list *members)
{
    struct page_listing listing = listing_start(CRASH_SORTS, LATEST);
    GUARD(vector_release) member_list latest = crashes_listed(page, members, &listing);
    if (!latest.count)
        return;
    card_start(page, "Latest crashes", page->request ? NULL : "'epicore show ID' explains one");
    part_crash_table(page, &latest, &listing);
    write_link(page, crashes_address(page), "more",
               arena_format(page->arena, "List %s →", format_crashes(page->arena, (int64_t)members->count)));
    card_finish(page);
}

const struct crash_row *typical_crash(struct web_page *page, const member_list *members, int64_t *alike)
{
    struct tally stacks = tally_column(page, members, CRASH_STACK, 1);
    const struct crash_row *typical = NULL;
    FOR_EACH_MEMBER (member, members)
        if ((!stacks.count || crash_value(member, CRASH_STACK) == stacks.items->value) &&
            (!typical || is_later(member, typical)))
            typical = member;
    *alike = stacks.count ? stacks.items->crashes : 0;
    return typical;
}
