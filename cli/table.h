/* Aligned columns for a terminal. Cells are escaped, and a column of numbers is set to the right. On a
 * narrow terminal the last column is cut; into a pipe, nothing is. */
#pragma once

#include "base/common.h"

struct table;

/* `headings` ends with NULL. */
struct table *table_new(const char *const *headings);
void table_free(struct table *table);
DEFINE_GUARD(struct table *, table_free)

/* Fill the cells row by row. NULL prints as "-". A long table is printed in parts, to bound its memory. */
void table_text(struct table *table, const char *text);
void table_format(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* Prints the remaining rows on stdout. */
void table_print(struct table *table);
