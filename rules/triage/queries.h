/* For the files of this folder, each of which keeps its SQL in a file of the same name. */
#pragma once

#include "schema/rows/write.h"

extern const struct asset rules_assets[];
#define TRIAGE_QUERY(store, name) query_start(store, rules_assets, "triage/" name)
