/* Aligned columns for a terminal. Cells are escaped. A column of numbers is set to the right, and any other
 * to the left. On a narrow terminal the last column is cut; into a pipe, nothing is. */
#pragma once

#include "base/common.h"

struct terminal_table;

/* `headings` ends with NULL. */
struct terminal_table *table_new(const char *const *headings);
void table_free(struct terminal_table *table);
DEFINE_GUARD(struct terminal_table *, table_free)

/* Fill the cells row by row. NULL prints as "-". A long table is printed in parts, to bound its memory. */
void table_text(struct terminal_table *table, const char *text);

/* Prints the remaining rows on stdout. */
void table_print(struct terminal_table *table);
