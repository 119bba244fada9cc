/* Files embedded at build time (cmake/Layers.cmake). Each layer has one table, sorted by path and ended by
 * a NULL path. */
#pragma once

#include "base/common.h"

struct asset {
    const char *path; /* relative to the layer's folder */
    const char *text; /* followed by a NUL */
    size_t size;
};

extern const struct asset cli_assets[], epidemiology_assets[], host_assets[], ingest_assets[],
    notify_assets[], rules_assets[], schema_assets[], server_assets[], triage_assets[], web_assets[];

/* The text of an embedded file. A wrong path is a bug in the program, and aborts it. */
const char *asset_text(const struct asset *table, const char *path);
