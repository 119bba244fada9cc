/* The digest of triage/digest.h, for a terminal or a mail. */
#pragma once

#include <jansson.h>

void print_digest(const json_t *digest);
