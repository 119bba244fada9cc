/* Series around a crash, one under another on one axis of minutes. */
#pragma once

#include "epidemiology/history/lead_up.h"
#include "web/page.h"

/* Not a card: the strips, their axis and their legend. */
void chart_history(struct web_page *page, const struct lead_up *lead_up);
