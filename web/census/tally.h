/* How often each host, program, tag or other value occurs among some crashes. */
#pragma once

#include "web/census/members.h"

/* How many have each value of a trait, below `size`. The caller frees it. */
uint32_t *count_values(const struct census *census, const member_list *members, enum trait trait,
                       size_t *size);

/* The `most` commonest values of a trait, in the page's arena. */
struct tally tally_trait(struct web_page *page, const member_list *members, enum trait trait, size_t most);
/* The same, with the text of each name. */
struct tally tally_names(struct web_page *page, const member_list *members, enum trait trait, size_t most);
/* The same for all crashes, without a pass over them. The trait is a host, a program or a label. */
struct tally tally_fleet(struct web_page *page, enum trait trait, size_t most);
/* The tags, as text. */
struct tally tally_tags(struct web_page *page, const member_list *members);

struct key_tally {
    const char *key;
    struct tally values;
};
/* For the keys of `labels` with the fewest values, the commonest of those. Gives how many it filled. Where
 * the crashes have thousands of different sets of labels, it counts an even sample of them. */
size_t tally_labels(struct web_page *page, const member_list *members, size_t most_values,
                    struct key_tally *keys, size_t most_keys);
