/* The items of a batch of records, as docs/api.md describes them. */
#pragma once

#include "server/intake/receipt.h"

/* Fills a zeroed parcel from a record or an input; on failure it holds nothing. */
MUST_CHECK bool item_parse(const char *text, size_t size, struct receipt_parcel *upload, struct error *error);
/* Appends the {source, reason, transient} of the object's `failures`, if it has any, to the result. */
MUST_CHECK bool item_parse_failures(const struct json_node *object, struct result *result,
                                    struct error *error);
