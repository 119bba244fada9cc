/* --csv, for the commands that print rows. */
#pragma once

#include "cli/flags/values.h"
#include "cli/output/rows.h"

// clang-format off
#define CSV_FLAG {"csv", NULL, "print the rows as CSV"}
// clang-format on

/* On wrong usage it prints an error and returns false. */
MUST_CHECK static inline bool flag_row_format(const struct invocation *call, enum row_format *format)
{
    *format = flag_given(call, "csv") ? ROWS_AS_CSV : call->json ? ROWS_AS_JSON : ROWS_AS_TABLE;
    return flag_excludes(call, "csv", "json");
}
