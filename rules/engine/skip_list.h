/* Which frames say how a program died, and not why: the lines of the .list files. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

enum { LONGEST_FUNCTION = 1024 };

struct skip_pattern {
    const char *glob;
    size_t literal; /* the length of its start that has no wildcard */
    bool of_module;
};

/* A zeroed one is empty. */
struct skip_list {
    struct arena arena;
    VECTOR(struct skip_pattern) patterns;
    struct map remembered; /* functions, to their meaningful names or ""; those lie in its arena */
};

/* Adds the lines of a .list file. Add them all before the first question. */
void skip_list_add(struct skip_list *skip, const char *text);
void skip_list_release(struct skip_list *skip);
#define skip_list_release_guard skip_list_release

bool skip_list_has_module(const struct skip_list *skip, const char *module);
/* The function's plain name (plain_name.h), cut to LONGEST_FUNCTION and copied into `arena`; or NULL if the
 * function is to be skipped. */
const char *meaningful_name(struct skip_list *skip, struct arena *arena, const char *function);
