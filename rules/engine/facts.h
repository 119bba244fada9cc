/* The columns that a rule's condition can test: the record's fields, its features, and a few made from its
 * lists. Each has an index, from 0. */
#pragma once

#include "analyzer/record/fields.h"

#include <sqlite3.h>

/* The longest text that a fact, or any step of a condition, can be. A longer list is cut. */
enum { LONGEST_FACT = 1 << 20 };

struct fact {
    const char *name;
    const struct field *field;
    size_t owner; /* where the field's struct starts in a record */
    void (*spell)(const struct record *record, sqlite3_str *text);
};
typedef VECTOR(struct fact) fact_list;

/* All but `label` and `signature`, which are the rules' own work. */
void facts_list(fact_list *facts);
/* Binds the value as the record's JSON spells it, with flags as 0 or 1. The record must outlive the binding.
 */
void fact_bind(const struct fact *fact, const struct record *record, sqlite3_stmt *statement, int parameter);
