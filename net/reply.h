/* What the status and the headers of an answer say. */
#pragma once

#include "net/service.h"
#include "record/facts/facts.h"

/* What tells one version of an object from the next. */
struct version {
    char etag[160]; /* or "" */
    struct maybe size, modified;
};

/* Whether they differ in something that both know. */
bool versions_conflict(const struct version *a, const struct version *b);

enum { ERROR_CODE_SIZE = 64 };

struct reply {
    long status;
    struct version version;
    struct maybe range_start, length;
    int64_t retry_after; /* the pause that it asks for, up to an hour; or 0 */
    char code[ERROR_CODE_SIZE], region[64];
    struct facts metadata;
};

/* Takes each line in turn; a status line starts afresh. */
void reply_read_header(struct reply *reply, const char *bytes, size_t size);
/* Takes the error's code from the body of a refusal. */
void reply_read_error(struct reply *reply, const char *bytes, size_t size);
void reply_release(struct reply *reply);

enum fault {
    FAULT_NONE,
    FAULT_TRANSIENT, /* another attempt may succeed */
    FAULT_CHANGED,   /* the object is no longer the pinned version */
    FAULT_MISSING,
    FAULT_DENIED,
    FAULT_OTHER,
};

/* Puts a refusal in words. They hold nothing of the answer but its status and code, since a server may
 * echo credentials. `service` may be NULL. */
enum fault reply_explain(const struct reply *reply, const struct service *service, struct error *error);

/* Whether the text is a bare word, fit to be shown. */
bool is_error_code(const char *text);
/* Unknown for NULL. */
struct maybe http_date(const char *text);
