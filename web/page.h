/* A page while it is being written, and the pieces that all pages are made of. A failure is remembered and
 * the writing goes on, so that only the caller of website_write has to check. */
#pragma once

#include "epidemiology/hosts/summary.h"
#include "web/format.h"
#include "web/html.h"
#include "web/queries.h"
#include "web/website.h"

struct web_page {
    struct website *website;
    enum page_kind kind;
    const char *key;
    struct buffer *out;
    struct arena *arena;
    json_t *held; /* released with the page */
    struct error *error;
    bool failed;

    /* The rest is for a live page. */
    const struct page_request *request; /* NULL in a report */
    int status;                         /* 0 if all is well, or if the failure is the program's own */
    bool unlisted;                      /* no filter of a list gives the crashes that it is about */
    const char *location;               /* where to go instead */
    const json_t *result;               /* of the console's query */
    struct study *study;                /* NULL unless one was made */
    const char *complaint;              /* why there is none, or why a form was refused */
};

/* Remembers a failure. Returns `good`. */
static inline bool page_check(struct web_page *page, bool good)
{
    page->failed |= !good;
    return good;
}

/* A failure that is the request's fault, with its HTTP status. Returns false. */
#define page_refuse(page, code, ...) \
    ((page)->status = (code), page_check(page, failure((page)->error, __VA_ARGS__)))

/* Takes the status of one of web/actions.h, which has set the page's error. Returns whether it was 0. */
static inline bool page_accept(struct web_page *page, int status)
{
    page->status = status ?: page->status;
    return page_check(page, !status);
}

/* A value of the request's query, without white space around it; NULL if it is missing or empty. */
const char *page_parameter(const struct web_page *page, const char *name);
static inline bool page_may_change(const struct web_page *page)
{
    return page->request && page->request->viewer.may_change;
}

/* Takes a new reference, or NULL for a failure, and keeps it for the life of the page. */
json_t *page_hold(struct web_page *page, json_t *json);
/* Each runs a query of one value. */
const char *page_look_up(struct web_page *page, struct query query);
int64_t page_number(struct web_page *page, struct query query);
/* The text of a row of `name`, and the other way, which gives 0 if there is none. */
const char *page_name_text(struct web_page *page, int64_t number);
int64_t page_name_number(struct web_page *page, const char *text);

enum disclosure page_disclosure(const struct web_page *page);
/* A stored record as this page may show it, with its frames judged. It holds while the record does. */
const struct record *page_disclose(struct web_page *page, struct record *record);

/* One of the headline figures. `note` may be NULL. */
void page_figure(struct web_page *page, const char *caption, const char *value, const char *note);
/* A row of a <dl class="facts">, unless the value is NULL. */
void write_fact(struct web_page *page, const char *caption, const char *value);

/* `note` may be NULL. */
void card_start(struct web_page *page, const char *title, const char *note);
void card_finish(struct web_page *page);
/* What stands in place of a table with no rows. */
void write_nothing(struct web_page *page, const char *title, const char *advice);

/* NULL if a report has no such page. */
const char *page_address(struct web_page *page, enum page_kind kind, const char *key);
/* The list of the crashes that this page is about; NULL if there is none, as in a report. */
const char *crashes_address(struct web_page *page);

/* Opens a link, or for a NULL address a span, of those CSS classes. Pass the result to link_finish. */
bool link_to(struct web_page *page, const char *address, const char *classes);
bool link_start(struct web_page *page, enum page_kind kind, const char *key, const char *classes);
void link_finish(struct web_page *page, bool linked);
/* A whole link, or for a NULL address its text alone. */
void link_or_text(struct web_page *page, const char *address, const char *classes, const char *text);
/* A whole link, or nothing for a NULL address. */
void write_link(struct web_page *page, const char *address, const char *classes, const char *text);
void link_host(struct web_page *page, const char *host);
/* A label, with its colour. */
void link_label(struct web_page *page, const char *label);
/* `host` is NULL for one that the statistics have not seen. */
void verdict_badge(struct web_page *page, const struct host_summary *host);
/* A newline parts paragraphs. */
void write_paragraphs(struct web_page *page, const char *text);
/* As a <time>. On a live page, a recent one says how long ago it was. */
void write_time(struct web_page *page, struct maybe time, enum time_style style);
/* One of web/assets/icons/. */
void write_icon(struct web_page *page, const char *name);

/* Opens a form that posts, with its CSRF field. */
void form_start(struct web_page *page, const char *action, const char *classes);
