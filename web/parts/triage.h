/* What a team has decided about a cluster or a host, and the forms that web/pages/live/forms.h takes. */
#pragma once

#include "triage/triage.h"
#include "web/page.h"

/* A link if it is an http(s) URL, and otherwise text; nothing for NULL. */
void write_ticket(struct web_page *page, const char *ticket, const char *classes);

/* A cluster's state, note and ticket are one form, so that any button saves all
 * that was typed. The first opens it, the second gives the buttons of the states, and the third the fields,
 * and closes it. Who may not change them sees only their text. */
void decision_form_start(struct web_page *page);
void part_state_buttons(struct web_page *page, const struct cluster_triage *triage);
void decision_form_finish(struct web_page *page, const struct cluster_triage *triage);
/* What its state means, or why it came back. */
void part_state_reason(struct web_page *page, const struct cluster_triage *triage);
/* The buttons for the picked rows of a list, inside its form. */
void part_bulk_buttons(struct web_page *page);

/* Cards with the marks and the trail of the page's host. */
void part_marks(struct web_page *page);
