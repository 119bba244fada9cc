/* A term that reads only one named column of a crash, such as `symbol LIKE '%alloc%'`, has the same answer
 * for all crashes with one value. So it is asked once of each name, which an index often answers, and not of
 * each crash. */
#pragma once

#include "epidemiology/table/table.h"

/* The answer to such a term. */
struct value_answer {
    enum crash_column column;
    const char *name;   /* of the column, in the view `crashes` */
    VECTOR(bool) meets; /* by the column's value */
};

/* False for any other term, and for one that fails on some name: ask that of each crash. The term must be one
 * expression. The caller releases `meets` either way. */
bool answer_by_value(struct store *store, const char *term, struct value_answer *answer);
