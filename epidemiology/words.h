/* Numbers and times as the findings and their JSON give them. */
#pragma once

#include "base/buffer.h"
#include "base/time.h"
#include "record/json.h"
#include "record/json_text.h"

/* A short text by value, so that it needs no owner: printf("%s", rounded(x).text). */
struct phrase {
    char text[48];
};

/* "129,397" */
struct phrase in_thousands(uint64_t number);
/* Two significant digits, or the whole number if that is longer. */
struct phrase rounded(double value);
/* "2026-03-01" */
struct phrase date_of(int64_t time);
/* "1 crash", "2 crashes", "2 hosts". */
struct phrase counted(uint64_t count, const char *noun);
/* "1 in 4,000", or "under 1 in a billion". */
struct phrase chance_of(double p);

/* Adds a sentence to a paragraph. */
#define add_sentence(paragraph, ...) buffer_add_item(paragraph, " ", __VA_ARGS__)
/* What goes before item `index` of `count` in a list: "", ", " or " and ". */
const char *list_joint(size_t index, size_t count);

/* Each is a new reference, and null for what is unknown: NULL, an open end of time, or no finite number. */
json_t *text_json(const char *text);
json_t *time_json(int64_t time);
json_t *number_json(double value); /* to six digits */

/* Each appends a member to the text of a JSON object, with null for the same values. */
void write_text_member(struct buffer *out, const char *key, const char *text);
void write_time_member(struct buffer *out, const char *key, int64_t time);
void write_real_member(struct buffer *out, const char *key, double value);
void write_count_member(struct buffer *out, const char *key, int64_t count);
void write_interval_member(struct buffer *out, const char *key, double low, double high);
void write_flag_member(struct buffer *out, const char *key, bool flag);

/* 0 for a member that is missing or null. */
static inline double member_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* These give 0, NAN and unknown for one. */
int64_t count_at(const json_t *object, const char *key);
double real_at(const json_t *object, const char *key);
struct maybe time_at(const json_t *object, const char *key);
/* The same, with NO_TIME for unknown. */
int64_t moment_at(const json_t *object, const char *key);

struct json_member {
    const char *key;
    json_t *value; /* the reference is taken; NULL leaves the member out */
};

/* The members end with a NULL key. */
json_t *object_of(const struct json_member *members);
/* Adds to an integer member, which starts at 0. */
void count_member(json_t *object, const char *key, int64_t more);
