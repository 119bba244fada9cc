/* The cards of a cluster's page that are about its bounds: its releases, its likely duplicates, and merging
 * and splitting it. */
#pragma once

#include "web/page.h"

/* `releases` is from releases_of_cluster. The first is a chip for the header. */
void write_release_span(struct web_page *page, const json_t *releases);
void part_releases(struct web_page *page, const json_t *releases);

void part_duplicates(struct web_page *page, int64_t cluster);
void part_grouping(struct web_page *page, int64_t cluster);
