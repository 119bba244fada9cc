/* The crashes that a page is about, and counts of them. */
#pragma once

#include "web/page.h"

/* The numbers of a crash's rows; 0 where it has none. */
enum trait {
    TRAIT_CRASH,
    TRAIT_HOST,
    TRAIT_CPU_MODEL,
    TRAIT_PROGRAM,
    TRAIT_BUILD,
    TRAIT_LABEL,
    TRAIT_SYMBOL,
    TRAIT_CLUSTER,
    TRAIT_TAGS,
    TRAIT_LABELS,
    TRAIT_STACK,
    TRAIT_CPU, /* the logical CPU, plus one */
    TRAIT_COUNT
};

struct crash_row {
    struct maybe time;
    uint32_t traits[TRAIT_COUNT];
};
typedef VECTOR(struct crash_row) member_list;

/* Those of the page's cluster, label or host. The caller releases the list. */
member_list members_of_page(struct web_page *page);

struct count {
    int64_t value, crashes;
    const char *text; /* for the caller to fill */
};
struct tally {
    struct count *items; /* commonest first, in the page's arena */
    size_t count;
    size_t distinct; /* values in all */
    int64_t crashes; /* that have a value */
};

/* The `most` commonest values of a trait. */
struct tally tally_trait(struct web_page *page, const member_list *members, enum trait trait, size_t most);
/* The same, with the text of each name. */
struct tally tally_names(struct web_page *page, const member_list *members, enum trait trait, size_t most);
/* The tags, as text. */
struct tally tally_tags(struct web_page *page, const member_list *members);

struct key_tally {
    const char *key;
    struct tally values;
};
/* For the keys of `labels` with the fewest values, the commonest of those. Gives how many it filled. */
size_t tally_labels(struct web_page *page, const member_list *members, size_t most_values,
                    struct key_tally *keys, size_t most_keys);
