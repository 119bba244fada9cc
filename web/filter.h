/* The filter of epidemiology/table/filter.h, as a page's address gives it. */
#pragma once

#include "epidemiology/table/filter.h"
#include "web/page.h"

/* A value that makes no sense is left out, and sets the page's complaint and status. */
struct crash_filter page_filter(struct web_page *page);
/* The crashes that pass. It also narrows the charts' axis to the filter's time. */
member_list page_select(struct web_page *page, const struct crash_filter *filter);
/* Both steps at once. */
member_list filter_members(struct web_page *page);
bool page_is_filtered(const struct web_page *page);

/* Adds the page's time, program and label to another list's address. */
const char *filter_carried(const struct web_page *page, const char *address);
/* Adds all of the page's filter. */
const char *filter_kept(const struct web_page *page, const char *address);
