/* A crash as an OTLP span, in the protocol's JSON form. docs/triage.md lists the attributes. */
#pragma once

#include "record/json.h"

/* One entry of `resourceSpans`, for a crash whose time is known. `resource` is an object of strings; what
 * the crash says of its host wins over it, and its "service.name" over the program's name. The ids come from
 * the crash's own, so a crash that is sent twice is the same span. */
json_t *span_of_crash(const struct record *record, const char *cluster_id, const json_t *resource);
