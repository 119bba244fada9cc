/* Cards of host history. Each writes nothing if the store has no samples for it. */
#pragma once

#include "web/page.h"

/* The half hour before one crash, as rates, against its host's usual level. */
void part_crash_history(struct web_page *page, const struct record *record);
/* A cluster's crashes aligned at time zero, against the same hosts' usual level. `cluster` is the snapshot's.
 */
void part_cluster_history(struct web_page *page, const struct cohort_summary *cluster);
