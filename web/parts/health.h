/* The service's own health: the jobs that fail, and what takes its room. A report has neither. */
#pragma once

#include "web/page.h"

void part_troubles(struct web_page *page);
void part_room(struct web_page *page);
