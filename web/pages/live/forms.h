/* What the pages' forms change:
 *
 *   a cluster      state, note, ticket; a field that is left out stays as it is
 *   the clusters   state, and pick-ID for each
 *   a host         mark ("drained", "repaired" or "none"), note
 */
#pragma once

#include "web/page.h"

/* Takes the request's form, through its writer, and sets where to go next. A failure is the page's. */
void form_take(struct web_page *page);
