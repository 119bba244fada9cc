/* The names of series as Prometheus spells them: NAME{key="value",...}, with the keys in sorted order. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* The arguments are keys and values in turn, ended by NULL; a key whose value is NULL is left out. */
__attribute__((sentinel)) const char *series_name(struct arena *arena, const char *name, ...);

/* Adds a label to a name that may have some already. */
void series_add_label(struct buffer *series, const char *key, const char *value);
/* Appends text in quotes and with escapes, as a label's value and a string of PromQL both have it. */
void series_append_quoted(struct buffer *out, const char *text);
