#include "web/parts/lists/table.h"

#include "base/text.h"

static void write_heading(struct web_page *page, const struct page_listing *listing,
                          const struct html_column *column)
{
    bool sorts = listing && listing->sorts && column->sort;
    const char *address = sorts ? list_address(page, "sort", column->sort) : NULL;
    html(page->out, "<th class=\"%s\"", column->classes);
    if (sorts && text_equal(column->sort, listing->sort.name)) {
        html(page->out, " aria-sort=\"%s\"", listing->sort.ascending ? "ascending" : "descending");
        address = address_with(page->arena, address, "order", listing->sort.ascending ? "desc" : "asc");
    }
    if (address)
        html(page->out, "><a href=\"%s\">%s</a></th>", address, column->title);
    else
        html(page->out, ">%s</th>", column->title);
}

void table_start(struct web_page *page, const char *classes, const struct page_listing *listing,
                 const struct html_column *columns)
{
    html(page->out, "<table class=\"%s\"><thead><tr>", classes);
    if (listing && listing->can_pick)
        html(page->out,
             "<td class=\"pick\"><input class=\"all\" type=\"checkbox\" aria-label=\"Select all\"></td>");
    for (const struct html_column *column = columns; column->title; column++)
        if (!column->left_out)
            write_heading(page, listing, column);
    html(page->out, "</tr></thead><tbody>\n");
}

void table_finish(struct web_page *page)
{
    html(page->out, "</tbody></table>");
}

void write_seen(struct web_page *page, const struct crash_group *group)
{
    html(page->out, "<td class=\"number quiet spare\">");
    write_time(page, time_known(group->first), AS_DATE);
    html(page->out, "</td><td class=\"number quiet extra\">");
    write_time(page, time_known(group->last), AS_DATE);
    html(page->out, "</td>");
}
