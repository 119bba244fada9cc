/* A crash's page shows arguments and locals to those who may have its specimen. */
#pragma once

#include "server/http/exchange.h"

/* Whether the request is for a crash's page with its variables. */
bool variables_are_wanted(const struct exchange *exchange);
/* Reads them into a new record. Returns 0, or an HTTP status with `error` set. */
int variables_read(struct exchange *exchange, struct record **record, struct error *error);
