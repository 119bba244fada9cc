/* What a register holds, in the words of the source: "the pointer order->customer, plus 8". */
#pragma once

#include "analyzer/variables/types.h"
#include "base/arena.h"

/* How the source gets from an expression to what it points at. */
enum term_style {
    TERM_NUMBER,  /* it points at nothing that is known */
    TERM_OBJECT,  /* the value is the address of the expression itself */
    TERM_POINTER, /* "p->x" */
    TERM_REFERENCE,
    TERM_CONTAINER, /* the storage of a vector: "v[i].x" */
    TERM_OPAQUE,    /* a pointer inside some other class of the library */
    TERM_CLOSURE,   /* a lambda's own object, whose members are the captured variables */
};

/* The value is that of the expression, plus `offset`, plus `index.scale` times the index. */
struct term {
    enum term_style style;
    const char *text; /* NULL in a number */
    Dwarf_Die type;   /* of what is pointed at */
    uint64_t offset;
    struct {
        uint64_t scale;    /* 0: there is none */
        const char *text;  /* NULL if it has no name */
        uint64_t identity; /* equal for one nameless value; 0 for a mix */
    } index;
    size_t frame;    /* of the walk, whose source has these words */
    size_t function; /* and within it, as in a scope_variable */
};

static inline struct term term_unknown(uint64_t identity)
{
    return (struct term){.index = {1, NULL, identity}};
}

/* a + b * scale */
struct term term_sum(struct term a, struct term b, uint64_t scale);
/* Whether both have the same words, whatever is added to them. */
bool term_same_origin(const struct term *a, const struct term *b);

/* The value of `size` bytes at an address. It is unknown unless the types put one pointer or integer there.
 */
struct term term_load(struct arena *arena, struct term address, unsigned size);
/* The outermost object of a library's class at an address, such as a lock or a smart pointer; or NULL. */
const char *term_library_object(struct arena *arena, struct term address);
