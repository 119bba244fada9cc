/* Claims about where and when a crash happened, each with its origin. The keys "time", "host", "cpu" and
 * "cpu_model" are the record's fields; any other key is one of its `labels`. A zeroed list is empty. */
#pragma once

#include "base/error.h"
#include "record/record.h"

enum { FACTS_MOST = 1024, FACT_MOST_KEY = 256, FACT_MOST_CPU = 65535 };

struct fact {
    enum origin origin;
    const char *key, *value;
    int64_t number;      /* of a time or a CPU, whose `value` may be "" */
    const char *spelled; /* the key as facts_add_spelled was given it, if that named a field */
};

struct facts {
    struct arena arena;
    VECTOR(struct fact) list;
};

bool fact_is_field(const char *key);

/* Copies the claim. A blank value says nothing; a time or a CPU number that does not parse is refused. */
MUST_CHECK bool facts_add(struct facts *facts, enum origin origin, const char *key, const char *value,
                          struct error *error);
/* The same for a key in any of the spellings of spellings.h. Give it a list of one description's claims: of
 * two that spell one field, the one with the lesser spelling becomes a label. */
MUST_CHECK bool facts_add_spelled(struct facts *facts, enum origin origin, const char *key, const char *value,
                                  struct error *error);
/* Whether facts_add_spelled would take the key for a field. */
bool fact_is_spelled(const char *key);
/* For what a collector wrote for its own ends: a NULL or unfit value is passed over. */
void facts_offer(struct facts *facts, enum origin origin, const char *key, const char *value);
void facts_offer_time(struct facts *facts, enum origin origin, int64_t time);
/* For a name from the crashed process's own namespace: the host, or the pod if it is shaped like one. */
void facts_offer_hostname(struct facts *facts, enum origin origin, const char *name);
void facts_append(struct facts *facts, const struct facts *more);

/* The better origin wins, over the record's own values too; between equals, the later claim does. */
void facts_apply(const struct facts *facts, struct record *record);
/* The time that facts_apply would choose. */
struct maybe facts_time(const struct facts *facts);

void facts_release(struct facts *facts);
#define facts_release_guard facts_release
