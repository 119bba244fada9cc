/* What crashes can have in common. A trait is one value of a dimension, such as region=east. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

enum { PERIODS = 32, AGE_BANDS = 3 };

enum dimension_kind {
    DIMENSION_PLACE, /* the CPU model, or a key of the labels */
    DIMENSION_AGE,
    DIMENSION_MODULE, /* one for each module, whose versions are compared with each other */
    DIMENSION_BUILD,  /* one for each program, likewise */
    DIMENSION_PROGRAM,
};

struct dimension {
    const char *name;
    enum dimension_kind kind;
    bool by_exposure; /* the inventory has it and is the baseline, so the crashes' own values are unused */
    uint32_t values;  /* of this dimension */
    uint32_t *name_values; /* of all dimensions of this name */
    uint32_t controls;     /* control episodes that have any of its values */
    uint32_t index;
};

struct trait {
    struct dimension *dimension;
    const char *value;
    float *exposure;     /* in each of PERIODS, if the dimension is by_exposure */
    int64_t established; /* when it had got past its first few crashes */
    uint32_t episodes, controls, index;
    uint32_t ordinal; /* among its dimension's values, from 1 */
};
typedef VECTOR(struct trait *) trait_list;

struct trait_set {
    struct trait **items;
    size_t count;
};

/* A zeroed table is empty. */
struct trait_table {
    struct arena arena;
    struct map dimensions, names, traits;
    struct trait *age[AGE_BANDS]; /* NULL without an inventory */
    struct buffer key;            /* the last that was looked up */
};

/* The host is younger than this, in each band. */
extern const int64_t AGE_LIMITS[AGE_BANDS];

/* Finds or adds one. `scope` tells dimensions of one name apart, and may be NULL. NULL for a NULL value. */
struct trait *trait_for(struct trait_table *table, enum dimension_kind kind, const char *name,
                        const char *scope, const char *value);
/* A trait for each member of a JSON object of labels, which may be NULL, and `extra` unless that is NULL. */
struct trait_set traits_of_labels(struct trait_table *table, const char *json, struct trait *extra);
/* A trait for each of a JSON array of modules. A module whose name or build id is a key of `programs` is the
 * program itself, and is left out. */
struct trait_set traits_of_modules(struct trait_table *table, const char *json, const struct map *programs);
/* A copy of a set, with one more trait. */
struct trait_set trait_set_with(struct trait_table *table, const struct trait_set *set, struct trait *extra);
void traits_add_age_bands(struct trait_table *table);
void trait_table_release(struct trait_table *table);

/* How many values the dimensions of a name have. */
size_t values_named(const struct trait_table *table, const char *name);
/* The set's value in the dimension of that name, or NULL. */
const char *trait_set_value(const struct trait_set *set, const char *name);
