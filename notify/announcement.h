/* A notice as a webhook's message. */
#pragma once

#include "record/json.h"

/* {text (in Slack's markup), epicore: {url, and the facts of triage/notices.h}}. `website` may be NULL. */
json_t *announcement_of(const json_t *notice, const char *website);
