/* The OTLP/HTTP collector that the standard OTEL_ variables name. For one thread. */
#pragma once

#include "record/json.h"

struct collector;

/* Whether the environment names an endpoint, and does not switch traces off. There is no default one. */
bool collector_is_named(void);
/* NULL if a variable makes no sense. It makes no connection yet. */
struct collector *collector_new(struct error *error);
void collector_free(struct collector *collector);
DEFINE_GUARD(struct collector *, collector_free)

/* OTEL_RESOURCE_ATTRIBUTES and OTEL_SERVICE_NAME, as an object of strings. */
const json_t *collector_resource(const struct collector *collector);

struct posting {
    enum {
        POST_TAKEN,
        POST_FAILED,  /* the same request may succeed later */
        POST_REFUSED, /* it never will */
    } outcome;
    int64_t rejected;    /* spans of a request that was taken */
    int64_t retry_after; /* the pause that the collector asked for, or 0 */
    struct error error;  /* it holds no credential */
};

/* Sends one request. `goes_on` is asked many times a second, and can abandon it; for NULL, a stop does. */
struct posting collector_post(struct collector *collector, const char *body, size_t size,
                              bool (*goes_on)(void *context), void *context);
