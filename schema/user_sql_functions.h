/* SQLite checks a deadline only between a statement's steps, and one call of a function that compares two
 * long texts can take hours. For user_sql_cell.c. */
#pragma once

#include "schema/store.h"

/* The product of the two texts' lengths, in bytes. */
#define MOST_FUNCTION_WORK ((int64_t)256 << 20)

/* From now on the store's functions of that kind ask `may_run` before each call, and are otherwise as before.
 * It gives the reason why not, or NULL. */
void guard_slow_functions(struct store *store, const char *(*may_run)(int64_t work));
