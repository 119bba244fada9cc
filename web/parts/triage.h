/* What a team has decided about a cluster or a host, and the forms that web/pages/live/forms.h takes. */
#pragma once

#include "web/page.h"

/* A link if it is an http(s) URL, and otherwise text; nothing for NULL. */
void write_ticket(struct web_page *page, const char *ticket, const char *classes);

/* `triage` is from triage_of. The buttons that change its state, for the header; a word on why it came back;
 * and a card with its note and ticket. */
void part_state_buttons(struct web_page *page, const json_t *triage);
void part_state_reason(struct web_page *page, const json_t *triage);
void part_note(struct web_page *page, const json_t *triage);
/* The buttons for the picked rows of a list, inside its form. */
void part_bulk_buttons(struct web_page *page);

/* A card with the marks of the page's host. */
void part_marks(struct web_page *page);
