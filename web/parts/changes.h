/* What the forms that change something share: the revision that they were made from, what was typed into one
 * that was refused, and the trail that they add to. */
#pragma once

#include "triage/trail.h"
#include "web/page.h"

/* Opens such a form, which posts to `action`. Enter in a field presses none of its visible buttons: it sends
 * the fields alone if `enter_sends`, and else nothing. */
void change_form_start(struct web_page *page, const char *action, const char *id, const char *classes,
                       bool enter_sends);
void write_button(struct web_page *page, const char *name, const char *value, const char *classes,
                  const char *text);

struct text_field {
    const char *name, *caption, *hint;
    const char *stored; /* NULL for none */
    bool is_long;
};
/* It holds the stored text, or else what was typed into it before the form was refused. */
void write_text_field(struct web_page *page, struct text_field field);
/* The viewer's name, unless a proxy gives it; and the sign that something is not saved yet. */
void write_author_field(struct web_page *page);
void write_unsaved_sign(struct web_page *page);

/* Why the form was refused, and what has happened to the page's cluster or host meanwhile; nothing if it was
 * not. */
void part_refusal(struct web_page *page);
void part_trail(struct web_page *page, struct subject subject);
