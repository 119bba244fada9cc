/* How often each host, program, tag or other value occurs among some crashes. */
#pragma once

#include "epidemiology/table/members.h"

struct web_page;

struct value_count {
    int64_t value, crashes;
    const char *text; /* for the caller to fill */
};
struct tally {
    struct value_count *items; /* commonest first */
    size_t count;
    size_t distinct; /* values in all */
    int64_t crashes; /* that were counted, with a value or without */
};

/* The `most` commonest values of a column, in the page's arena. */
struct tally tally_column(struct web_page *page, const member_list *members, enum crash_column column,
                          size_t most);
/* The same, with the text of each name. */
struct tally tally_names(struct web_page *page, const member_list *members, enum crash_column column,
                         size_t most);
/* The same for all crashes, without a pass over them. The column is a host, a program or a label. */
struct tally tally_fleet(struct web_page *page, enum crash_column column, size_t most);
/* The commonest hosts, which several parts of a page show. */
enum { MOST_TALLIED_HOSTS = 14 };
static inline struct tally tally_hosts(struct web_page *page, const member_list *members)
{
    return tally_names(page, members, CRASH_HOST, MOST_TALLIED_HOSTS);
}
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
