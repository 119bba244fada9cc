#include "web/filter.h"

#include "web/actions.h"

enum { CARRIED = 4 };

static const char *given(const struct web_page *page, const struct filter_kind *kind)
{
    return page->request ? json_member_text(page->request->query, kind->name) : NULL;
}

static const char *with_filter(const struct web_page *page, const char *address, size_t count)
{
    for (const struct filter_kind *kind = FILTER_KINDS; kind < FILTER_KINDS + count; kind++)
        address = address_with(page->arena, address, kind->name, given(page, kind));
    return address;
}

const char *filter_carried(const struct web_page *page, const char *address)
{
    return with_filter(page, address, CARRIED);
}

const char *filter_kept(const struct web_page *page, const char *address)
{
    return with_filter(page, address, FILTER_COUNT);
}

bool page_is_filtered(const struct web_page *page)
{
    return *filter_kept(page, "") != '\0';
}

struct crash_filter page_filter(struct web_page *page)
{
    struct crash_filter filter = NO_FILTER;
    filter.with_messages = page_disclosure(page) != DISCLOSE_REDACTED;
    for (const struct filter_kind *kind = FILTER_KINDS; kind->name; kind++)
        if (!filter_set(&filter, kind, given(page, kind), page->arena, page->error) && !page->complaint) {
            page->status = 400;
            page->complaint = arena_format(page->arena, "%s: %s.", kind->name, page->error->message);
        }
    return filter;
}

member_list page_select(struct web_page *page, const struct crash_filter *filter)
{
    struct website *website = page->website;
    const char *cluster = page_parameter(page, "cluster");
    member_list members = {0};
    int64_t number;
    /* The start of several ids is the user's mistake, and not a fault of the service. */
    if (cluster && !page->failed && action_find_cluster(website->store, cluster, &number, page->error) == 400)
        page_accept(page, 400);
    if (!page->failed)
        page_check(page, filter_select(filter, website->table, website->store, &members, page->error));
    website->axis = axis_within(&website->whole_axis, filter->window, time_now());
    return members;
}

member_list filter_members(struct web_page *page)
{
    struct crash_filter filter = page_filter(page);
    return page_select(page, &filter);
}
