/* One request and its answer, as a handler sees them. */
#pragma once

#include "server/http/spool.h"
#include "server/shared.h"

#include <microhttpd.h>

enum { MOST_PARAMETERS = 2048, MOST_TEXTS = 10000 };

/* Decoded, and valid UTF-8. */
typedef VECTOR(struct attribute) parameter_list;

struct exchange {
    struct server *server;
    struct MHD_Connection *connection;
    struct arena arena;
    const char *target; /* the path and the query, as they were sent */
    const char *method, *path;
    parameter_list query;
    const struct route *route;
    const char *name; /* what the route's * stands for; "" if nothing */
    enum role role;
    const char *session; /* the cookie that gave the role, or NULL */

    uint64_t received;
    struct buffer text; /* the body is in one of these two, as the route says */
    struct spool spool;
    struct store *reader;            /* lent for the handler's time, if the route asks for one */
    const struct crash_table *table; /* NULL until exchange_borrow_table, and then lent likewise */

    unsigned status;
    struct MHD_Response *response; /* NULL until there is an answer */
    uint64_t response_size;
    const char *refusal; /* the JSON of an error */
};

/* Reads "a=1&b=two+words". False past MOST_PARAMETERS. It serves for queries and forms alike, where
 * libmicrohttpd has a way for each, and neither gives valid UTF-8. */
MUST_CHECK bool parameters_parse(struct arena *arena, const char *text, parameter_list *parameters);
/* The last value of that name; NULL if there is none, or it is empty. */
const char *parameter(const parameter_list *parameters, const char *name);

const char *exchange_header(const struct exchange *exchange, const char *name);
int exchange_socket(const struct exchange *exchange);
/* Whether the method is GET or HEAD. */
bool exchange_only_reads(const struct exchange *exchange);
/* The service's address as users reach it, for links. */
const char *exchange_website(struct exchange *exchange);

/* Sets the exchange's `table`, unless it has it, and begins its reader's transaction. It answers if it fails.
 */
MUST_CHECK bool exchange_borrow_table(struct exchange *exchange);

/* Logs a fault of the service, with the request that met it. */
void exchange_log(const struct exchange *exchange, const struct error *fault);

/* These refuse the request if the parameter or the body is bad, and return false or NULL. A value is left
 * alone if it was not given. */
MUST_CHECK bool query_integer(struct exchange *exchange, const char *name, int64_t least, int64_t most,
                              int64_t *value);
/* A time, or how long ago. */
MUST_CHECK bool query_time(struct exchange *exchange, const char *name, struct maybe *value);
json_t *exchange_object(struct exchange *exchange);
/* A key of that object that is text, null or absent. */
MUST_CHECK bool object_text(struct exchange *exchange, const json_t *object, const char *key,
                            const char **value);
/* A key that is an array of at most MOST_TEXTS texts, which the object keeps. */
MUST_CHECK bool object_texts(struct exchange *exchange, const json_t *object, const char *key,
                             text_list *texts);
/* `keys` ends with NULL. */
MUST_CHECK bool object_has_only(struct exchange *exchange, const json_t *object, const char *const *keys);

/* Each of these sets the answer, in place of any earlier one. */
void answer_bytes(struct exchange *exchange, unsigned status, const char *type, const void *bytes,
                  size_t size);
/* Takes the reference. */
void answer_json(struct exchange *exchange, unsigned status, json_t *value);
/* Takes the descriptor. */
void answer_file(struct exchange *exchange, int fd, uint64_t size);
/* A 303. */
void answer_redirect(struct exchange *exchange, const char *location);
/* These two return false. The second is for a fault of the service: it is logged, and the status is 500. */
bool refuse(struct exchange *exchange, unsigned status, const char *format, ...) PRINTF_LIKE(3, 4);
bool answer_fault(struct exchange *exchange, const struct error *error);
/* Takes the status of one of web/actions.h, and unless it is 0, answers with the error and returns false. */
MUST_CHECK bool exchange_accept(struct exchange *exchange, int status, const struct error *error);
/* The value with 200, or for NULL the fault. Takes the reference. */
void answer_result(struct exchange *exchange, json_t *value, const struct error *error);

/* Adds to the answer that has been set. */
void answer_header(struct exchange *exchange, const char *name, const char *value);
/* `name` must need no escaping. */
void answer_as_download(struct exchange *exchange, const char *name);
