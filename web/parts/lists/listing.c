#include "web/parts/lists/listing.h"

#include "base/text.h"
#include "web/filter.h"

enum { MOST_PAGES = 100000000, LONGEST_ADDRESS = 16000 };

const char *const LIST_NAMES[] = {"name", "verdict", "sort", "order", "page", "where", "old", "new", NULL};

struct page_listing listing_start(const struct sort *sorts, size_t rows)
{
    return (struct page_listing){.sort = sorts[0], .rows = rows};
}

struct page_listing listing_read(struct web_page *page, const struct sort *sorts)
{
    if (!page->request)
        return listing_start(sorts, page->website->most_listed);
    const char *name = page_parameter(page, "sort"), *order = page_parameter(page, "order"),
               *place = page_parameter(page, "page");
    const struct sort *sort = sorts;
    int64_t number = 1;
    while (name && sort->name && strcmp(sort->name, name))
        sort++;
    /* Hundreds of links repeat it. */
    if (strlen(own_address(page)) > LONGEST_ADDRESS)
        page_refuse(page, 414, "The address of a list has at most %d characters.", LONGEST_ADDRESS);
    if (name && !sort->name)
        page_refuse(page, 400, "sort: this list cannot be sorted by '%.40s'.", name);
    if (order && strcmp(order, "asc") && strcmp(order, "desc"))
        page_refuse(page, 400, "order: give asc or desc, not '%.40s'.", order);
    if (place && (!text_to_integer(place, &number) || number < 1 || number > MOST_PAGES))
        page_refuse(page, 400, "page: '%.40s' is not the number of a page.", place);
    struct page_listing listing = {sorts, sort->name ? *sort : *sorts,
                                   page->failed ? 0 : (size_t)(number - 1) * LIST_ROWS, LIST_ROWS};
    if (order)
        listing.sort.ascending = !strcmp(order, "asc");
    return listing;
}

static bool is_dropped(const char *key, const char *changed)
{
    return changed && (!strcmp(key, changed) || !strcmp(key, "page") ||
                       (!strcmp(changed, "since") && !strcmp(key, "until")) ||
                       (!strcmp(changed, "sort") && !strcmp(key, "order")));
}

static const char *with_kept(struct web_page *page, const char *address, const char *key, const char *changed)
{
    const char *value = is_dropped(key, changed) ? NULL : json_member_text(page->request->query, key);
    return address_with(page->arena, address, key, value);
}

/* Only what the lists know of goes along, so that an address cannot make a page grow. */
const char *list_address(struct web_page *page, const char *name, const char *value)
{
    if (!page->request)
        return NULL;
    const char *address = page_address(page, page->kind, page->key);
    for (const struct filter_kind *kind = FILTER_KINDS; kind->name; kind++)
        address = with_kept(page, address, kind->name, name);
    for (const char *const *key = LIST_NAMES; *key; key++)
        address = with_kept(page, address, *key, name);
    return address_with(page->arena, address, name, value);
}

const char *own_address(struct web_page *page)
{
    return list_address(page, NULL, NULL);
}

static void write_step(struct web_page *page, bool possible, size_t number, const char *relation,
                       const char *text)
{
    if (possible)
        html(page->out, "<a class=\"button\" rel=\"%s\" href=\"%s\">%s</a>", relation,
             list_address(page, "page", number > 1 ? arena_format(page->arena, "%zu", number) : NULL), text);
    else
        html(page->out, "<span class=\"button off\">%s</span>", text);
}

void write_pager(struct web_page *page, const struct page_listing *listing)
{
    size_t until = MIN(listing->from + listing->rows, listing->total);
    const char *total = format_count(page->arena, (int64_t)listing->total);
    if (!listing->total)
        return;
    if (listing->from < until)
        html(page->out, "<div class=\"pager\"><span>%s–%s of %s</span>",
             format_count(page->arena, (int64_t)listing->from + 1), format_count(page->arena, (int64_t)until),
             total);
    else
        html(page->out, "<div class=\"pager\"><span>Past the end of %s</span>", total);
    if (listing->sorts && (listing->from || until < listing->total)) {
        write_step(page, listing->from > 0, (MIN(listing->from, until) + LIST_ROWS - 1) / LIST_ROWS, "prev",
                   "‹ Previous");
        write_step(page, until < listing->total, listing->from / LIST_ROWS + 2, "next", "Next ›");
    }
    html(page->out, "</div>");
}

size_t chosen_tab(struct web_page *page, const char *name, const struct tab *tabs, size_t count)
{
    const char *value = page_parameter(page, name);
    for (size_t i = 0; value && i < count; i++)
        if (text_equal(value, tabs[i].value))
            return i;
    if (value)
        page_refuse(page, 400, "%s: there is no '%.40s'.", name, value);
    return 0;
}

void write_tabs(struct web_page *page, const char *name, const struct tab *tabs, size_t count)
{
    if (page->request) {
        size_t chosen = chosen_tab(page, name, tabs, count);
        html(page->out, "<div class=\"tabs\">");
        for (size_t i = 0; i < count; i++)
            html(page->out, "<a href=\"%s\" aria-current=\"%s\">%s <small>%s</small></a>",
                 list_address(page, name, i ? tabs[i].value : NULL), i == chosen ? "true" : "false",
                 tabs[i].title, format_count(page->arena, tabs[i].count));
        html(page->out, "</div>");
    }
    html(page->out, "</header>");
}

void write_no_rows(struct web_page *page, const char *things)
{
    write_nothing(page, arena_format(page->arena, "No %s here", things),
                  !page->website->table->count ? NO_CRASHES_YET
                  : page_is_filtered(page)     ? "Try a longer time, or fewer filters."
                                               : NULL);
}
