/* A page while it is being written, and the pieces that all pages are made of. A failure is remembered and
 * the writing goes on, so that only website_page has to check. */
#pragma once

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
};

/* Remembers a failure. Returns `good`. */
static inline bool page_check(struct web_page *page, bool good)
{
    page->failed |= !good;
    return good;
}

/* Takes a new reference, or NULL for a failure, and keeps it for the life of the page. */
json_t *page_hold(struct web_page *page, json_t *json);
/* Runs a query of one text by one number. */
const char *page_look_up(struct web_page *page, struct query query, int64_t number);
/* The text of a row of `name`. */
const char *page_name_text(struct web_page *page, int64_t number);

/* From the doctype to the open <header>; then the page writes its heading and its figures. */
void page_start(struct web_page *page, const char *title);
/* One of the headline figures. `note` may be NULL. */
void page_figure(struct web_page *page, const char *caption, const char *value, const char *note);
void page_finish(struct web_page *page);

/* `note` may be NULL. */
void card_start(struct web_page *page, const char *title, const char *note);
void card_finish(struct web_page *page);

/* Opens a link, or if there is no such page a span, of those CSS classes. Pass the result to link_finish. */
bool link_start(struct web_page *page, enum page_kind kind, const char *key, const char *classes);
void link_finish(struct web_page *page, bool linked);
void link_host(struct web_page *page, const char *host);
/* A label, with its colour. */
void link_label(struct web_page *page, const char *label);
void verdict_badge(struct web_page *page, const json_t *host);
/* A newline parts paragraphs. */
void write_paragraphs(struct web_page *page, const char *text);
