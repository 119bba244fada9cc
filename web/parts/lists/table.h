/* The frame of a table. Its rows are the caller's to write. */
#pragma once

#include "web/parts/lists/listing.h"

struct html_column {
    const char *title;
    const char *classes; /* "extra" and "spare" ones give way on a narrow screen */
    const char *sort;    /* the name of the listing's sort that its heading links to, or NULL */
    bool left_out;
};

/* When a group's first and last crashes were. */
// clang-format off
#define SEEN_COLUMNS {"First seen", "number spare", "first_seen"}, {"Last seen", "number extra", "last_seen"}
// clang-format on
void write_seen(struct web_page *page, const struct crash_group *group);

/* Up to the first row. The columns end with a NULL title; `listing` is NULL if none sorts. */
void table_start(struct web_page *page, const char *classes, const struct page_listing *listing,
                 const struct html_column *columns);
void table_finish(struct web_page *page);
