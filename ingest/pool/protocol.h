/* What the parent and a child say to each other. A child has two channels. Jobs queue up on the first, and
 * its reports go back there. When it must ask for something in the middle of a job, the answer comes on the
 * second, so as not to wait behind the queue; and so does MESSAGE_QUOTA_FULL. */
#pragma once

#include "analyzer/analyzer.h"
#include "ingest/input.h"
#include "ingest/pool/channel.h"
#include "ingest/symbols/fetcher.h"

enum { JOBS_FD = 3, ANSWERS_FD = 4 };

enum message_type {
    /* To the child. */
    MESSAGE_SETUP,      /* child_options */
    MESSAGE_INQUIRY,    /* in place of that: it is to answer one, and end (server/inquiry/) */
    MESSAGE_JOB,        /* an input */
    MESSAGE_QUOTA_FULL, /* a quota key that needs no more specimens */
    MESSAGE_RESCAN,     /* symbols may have arrived */
    /* From the child, about its oldest job. */
    MESSAGE_FINDING,
    MESSAGE_FAILURE,  /* source, reason, transient */
    MESSAGE_ALIVE,    /* it is getting through a stream */
    MESSAGE_FINISHED, /* the form; ends the job */
    MESSAGE_RANGES,   /* ends the job, which is to be sent again with these */
    /* Questions, and their answers under the same type. */
    MESSAGE_READ,    /* an offset; the bytes from there, none at the end */
    MESSAGE_SYMBOLS, /* wishes; paths */
};

struct child_options {
    struct analyzer_options analyzer;
    struct symbol_cache cache;
    uint64_t memory_limit;
    bool tiers[TIER_COUNT]; /* those that the parent can fetch from */
    bool specimens;
    bool survey; /* give only each input's form and facts */
};

typedef VECTOR(struct symbol_wish) wish_list;

/* What is taken lives in the given arena. A message that does not parse sets `in->failed`. */
void put_options(struct buffer *out, const struct child_options *options);
void take_options(struct cursor *in, struct arena *arena, struct child_options *options);
void put_texts(struct buffer *out, const text_list *texts);
void take_texts(struct cursor *in, struct arena *arena, text_list *texts);
void put_ranges(struct buffer *out, const range_list *ranges);
void take_ranges(struct cursor *in, range_list *ranges);
void put_wishes(struct buffer *out, const wish_list *wishes);
void take_wishes(struct cursor *in, struct arena *arena, wish_list *wishes);
void put_facts(struct buffer *out, const struct facts *facts);
void take_facts(struct cursor *in, struct facts *facts);
void put_finding(struct buffer *out, const struct finding *finding);
void take_finding(struct cursor *in, struct arena *arena, struct finding *finding);

/* A remote input loses its service and location, which may be credentials. The pieces and the companions'
 * texts of the one that is taken point into the message. */
void put_input(struct buffer *out, const struct input *input);
struct input *take_input(struct cursor *in);
