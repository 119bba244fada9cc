/* Growing arrays. A zeroed vector is empty; whoever fills one from input bounds its count. */
#pragma once

#include "base/common.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name
#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Declares `item` as a pointer to each element in turn. For anything with `items` and `count`. */
#define FOR_EACH(item, vector) \
    for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

/* Appends a zeroed element and gives its address, which holds until the next append. */
#define vector_add(vector)                                                                            \
    ({                                                                                                \
        __typeof__(vector) grown_ = (vector);                                                         \
        if (grown_->count == grown_->capacity || !grown_->items) {                                    \
            grown_->capacity = grown_->capacity ? 2 * grown_->capacity : 8;                           \
            grown_->items = must_resize(grown_->items, grown_->capacity, sizeof *grown_->items);      \
        }                                                                                             \
        (__typeof__(grown_->items))memset(&grown_->items[grown_->count++], 0, sizeof *grown_->items); \
    })

/* Makes room for an element at `index`, keeping the order, and gives its address. */
#define vector_insert(vector, index)                                            \
    ({                                                                          \
        size_t at_ = (index);                                                   \
        vector_add(vector);                                                     \
        __auto_type slot_ = &(vector)->items[at_];                              \
        memmove(slot_ + 1, slot_, ((vector)->count - 1 - at_) * sizeof *slot_); \
        (__typeof__(slot_))memset(slot_, 0, sizeof *slot_);                     \
    })

/* Takes out the element at `index`, keeping the order. */
#define vector_remove(vector, index)                                                \
    ({                                                                              \
        size_t at_ = (index);                                                       \
        __auto_type slot_ = &(vector)->items[at_];                                  \
        (void)memmove(slot_, slot_ + 1, (--(vector)->count - at_) * sizeof *slot_); \
    })

/* Keeps, in order, the elements for which the condition holds. It sees each through the pointer `item`. */
#define vector_keep(item, vector, condition)        \
    ({                                              \
        size_t kept_ = 0;                           \
        FOR_EACH (item, vector)                     \
            if (condition)                          \
                (vector)->items[kept_++] = *(item); \
        (vector)->count = kept_;                    \
    })

#define vector_sort(vector, compare)                                                                 \
    ((vector)->count > 1 ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
                         : (void)0)

/* Frees the elements' memory and leaves the vector empty. Takes the address of any VECTOR. */
static inline void vector_release(void *vector)
{
    VECTOR(void) any;
    memcpy(&any, vector, sizeof any);
    free(any.items);
    memset(vector, 0, sizeof any);
}
#define vector_release_guard vector_release

/* Strings that someone else owns. */
typedef VECTOR(const char *) text_list;

/* Of `count` elements of `size` bytes that each start with a uint64_t and are sorted by it: the last one
 * whose key is at most `key`, or NULL. */
static inline void *sorted_floor(const void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)((const char *)items + middle * size) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (char *)items + (low - 1) * size : NULL;
}
#define vector_floor(vector, key)                                                                         \
    ((__typeof__((vector)->items))sorted_floor((vector)->items, (vector)->count, sizeof *(vector)->items, \
                                               key))

/* Orders such elements, for vector_sort. */
static inline int by_leading_key(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}
