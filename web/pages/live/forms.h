/* What the pages' forms change:
 *
 *   a cluster      state, note, ticket, release; or merge (a duplicate's id); or split and frames; or undo
 *   the clusters   state or merge, and pick-ID for each
 *   a host         mark ("drained", "repaired" or "none") and note; or undo
 *
 * Each may have `revision`, the last entry of the trail when its page was made. A text that is left out stays
 * as it is, and so does one that matches its NAME_seen, which is the mark of the text that the page showed.
 */
#pragma once

#include "triage/triage.h"
#include "web/page.h"

#define PICKED "pick-"

/* Takes the request's form, through its writer. It sets where to go next; or else a complaint, with which the
 * page is to be shown again; or else it fails the page. */
void form_take(struct web_page *page);

/* A field of the request's form, without white space around it; NULL if there is no such field, or no form.
 */
const char *form_field(const struct web_page *page, const char *name);
/* The same, but NULL if it is as the page showed it. */
const char *form_edit(const struct web_page *page, const char *name);
/* "note" or "ticket", if the form would replace one that its sender has not seen; else NULL. */
const char *form_overwrites(const struct web_page *page, const struct cluster_triage *triage);
/* What goes into NAME_seen. */
const char *form_text_mark(struct arena *arena, const char *text);
