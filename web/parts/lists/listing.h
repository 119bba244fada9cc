/* What the lists share: their order and their place, as the address gives them (sort, order, page), and the
 * controls that change those and the filter. A report has no controls, and shows the start of each list. */
#pragma once

#include "epidemiology/table/groups.h"
#include "web/page.h"

enum { LIST_ROWS = 50 };

/* The parameters of a list's address beside the filter's, then NULL. */
extern const char *const LIST_NAMES[];

struct sort {
    const char *name;
    int key;        /* the caller's */
    bool ascending; /* unless the address says otherwise */
};

struct page_listing {
    const struct sort *sorts; /* the default first; they end with a NULL name */
    struct sort sort;
    size_t from, rows;
    size_t total;  /* for the caller to fill */
    bool can_pick; /* each row has a box to tick */
};

struct page_listing listing_read(struct web_page *page, const struct sort *sorts);
/* The start of a list in its default order, with no controls. */
struct page_listing listing_start(const struct sort *sorts, size_t rows);

/* This list's first page, with one parameter changed or, for NULL, removed; NULL in a report. A change of
 * `since` removes `until`, and one of `sort` removes `order`. */
const char *list_address(struct web_page *page, const char *name, const char *value);
/* This very page, to come back to. */
const char *own_address(struct web_page *page);

/* The foot of the list's card. */
void write_pager(struct web_page *page, const struct page_listing *listing);

struct tab {
    const char *value, *title; /* the first is the default */
    int64_t count;
};
/* Ends the header. */
void write_tabs(struct web_page *page, const char *name, const struct tab *tabs, size_t count);
/* Which of them the address chooses. */
size_t chosen_tab(struct web_page *page, const char *name, const struct tab *tabs, size_t count);

/* Opens a form that keeps the list as it is, but for its own one or two fields. */
void start_list_form(struct web_page *page, const char *classes, const char *own, const char *other);
/* The menus of time, program and label, a box that sets the parameter `searched`, and a chip for each other
 * part of the filter. */
void write_filter_bar(struct web_page *page, const char *searched, const char *hint);
#define NO_CRASHES_YET "There are no crashes yet. 'epicore ingest FOLDER' stores some."
/* What an empty list says. */
void write_no_rows(struct web_page *page, const char *things);
