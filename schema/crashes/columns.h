/* SQL that follows the record's field tables, so that a new feature needs no change here. */
#pragma once

#include "schema/query.h"

/* The fields of a record that are columns of crash_detail, in order. Features that are addresses are too. */
const struct field *detail_fields(void);
/* The other fields of FEATURE_FIELDS, which go into a part. */
const struct field *shared_feature_fields(void);

/* The caller frees these. */
char *crashes_view_sql(void);
/* The parameters are the number, the five columns of lists, then detail_fields(). */
char *detail_write_sql(void);
/* The parameter is the number. The columns are the five of lists, then detail_fields(). */
char *detail_read_sql(void);

/* Binds each field of a table in turn, as it is in memory. */
void bind_fields(struct query *query, const struct field *table, const void *owner);
/* The reverse, from column `first` on. */
void column_fields(const struct query *query, int first, const struct field *table, struct arena *arena,
                   void *owner);
