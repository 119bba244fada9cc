/* A place that serves objects by key: an Azure container, an S3 bucket, or the web, whose keys are URLs. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/system/environment.h"
#include "record/record.h"

/* One attempt at a GET. */
struct call {
    struct arena arena;
    const char *key;              /* NULL for the container itself */
    const char *query;            /* encoded and sorted by name; or NULL */
    const char *range, *if_match; /* the values of those headers, or NULL */
    /* From the service: */
    const char *url;
    text_list headers;
    int64_t credentials; /* which of its successive credentials it used */
};

struct refusal {
    long status;
    const char *code;   /* the service's own name for it, or "" */
    const char *region; /* where S3 says the bucket is, or NULL */
    int64_t credentials;
};

struct listed_object {
    const char *key, *etag;
    uint64_t size;
    struct maybe modified;
};

struct listing_page {
    struct arena arena;
    VECTOR(struct listed_object) objects;
    const char *next; /* the marker of the next page; NULL after the last */
};

struct service {
    const char *name;        /* "az://container/"; "" for the web */
    const char *authorities; /* a file of the certificates to trust for it alone; or NULL */
    /* Fills in the URL and the headers. It may wait for a token. */
    bool (*prepare)(struct service *service, struct call *call, struct error *error);
    /* Whether another attempt will differ: it renews credentials that have expired, for one. May be NULL. */
    bool (*recover)(struct service *service, const struct refusal *refusal);
    /* Says what to check when access is denied. May be NULL. */
    void (*advise)(const struct service *service, struct error *advice);
    /* NULL where there are no listings. */
    const char *(*list_query)(struct arena *arena, const char *prefix, const char *marker);
    bool (*read_page)(const char *bytes, size_t size, struct listing_page *page);
    struct arena arena;
};

/* These read their endpoints and credentials from the environment; `sas` may be NULL. */
struct service *azure_service(const char *container, const char *sas, struct error *error);
struct service *s3_service(const char *bucket, struct error *error);
void service_free(struct service *service);

/* The service that a URL names, which is made once and kept in `services`, and the key within it. */
struct service *services_locate(struct map *services, struct arena *arena, const char *url, const char **key,
                                struct error *error);
void services_release(struct map *services);

/* Whether the bytes are a page of a listing. */
bool azure_read_page(const char *bytes, size_t size, struct listing_page *page);
bool s3_read_page(const char *bytes, size_t size, struct listing_page *page);
void page_release(struct listing_page *page);
#define page_release_guard page_release
