/* The columns that a rule's condition can test: the record's fields, its features, and a few made from its
 * lists. Each has an index, from 0. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "record/fields.h"

#include <sqlite3.h>

/* The longest text that a column, or any step of a condition, can be. A longer list is cut. */
enum { LONGEST_COLUMN = 1 << 20 };

struct rule_column {
    const char *name;
    const struct field *field;
    size_t owner; /* where the field's struct starts in a record */
    void (*spell)(const struct record *record, struct buffer *text);
};
typedef VECTOR(struct rule_column) column_list;

/* All but `label` and `signature`, which are the rules' own work. */
void columns_list(column_list *columns);
/* Appends a record's value, as its JSON spells it and with flags as 0 or 1. Equal values give equal bytes. */
void column_write(const struct rule_column *column, const struct record *record, struct buffer *values);
/* Binds the next value that column_write wrote. Its bytes must outlive the binding. */
void column_bind(struct cursor *values, sqlite3_stmt *statement, int parameter);
