/* How people and their tools spell the keys that epicore knows, in sidecars, blob metadata and tables. */
#pragma once

#include "base/arena.h"

#include <jansson.h>

/* Each list has the best spelling first, and ends with NULL. */
extern const char *const HOST_SPELLINGS[];
extern const char *const TIME_SPELLINGS[];
extern const char *const CPU_SPELLINGS[];
extern const char *const CPU_MODEL_SPELLINGS[];
/* These are only in an inventory. */
extern const char *const FROM_SPELLINGS[];
extern const char *const UNTIL_SPELLINGS[];
extern const char *const CPUS_SPELLINGS[];
extern const char *const WEIGHT_SPELLINGS[];
extern const char *const PRICE_SPELLINGS[];

/* Letter case, spaces, punctuation, a currency and "UTC" count for nothing. So "CPU-Model" and "cpuModel" are
 * both "cpu_model", and "Price (USD/h)" is "price_h". */
bool key_is(const char *key, const char *name);
/* The key's place in a list that ends with NULL, or -1. */
int key_rank(const char *key, const char *const *names);
static inline bool key_among(const char *key, const char *const *names)
{
    return key_rank(key, names) >= 0;
}

/* The best of the object's keys that is among `names`; if there is none, the first of `names`. */
const char *json_spelled_key(const json_t *object, const char *const *names);
/* A string, a number or a boolean as text; NULL for any other value. */
char *json_scalar_text(struct arena *arena, const json_t *value);

/* Whether the key names an environment, a command line or a credential, which must not become a label. */
bool key_suggests_secrets(const char *key);
