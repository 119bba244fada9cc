/* URLs, and the listings of buckets. */
#include "ingest/sources/listing.h"

#include "base/text.h"
#include "net/url.h"
#include "record/facts/companions.h"

enum { MOST_PAGES = 1000 * 1000, TRIES_A_PAGE = 3 };

/* A server under strain can answer 200 with a body that breaks off. */
static enum fault fetch_page(struct http *http, struct service *service, const char *query,
                             struct listing_page *page, struct error *error)
{
    for (int tries = 0; tries < TRIES_A_PAGE; tries++) {
        GUARD(request_free)
        struct request *request =
            http_get(http, &(struct request_options){.service = service, .query = query});
        if (!http_finish(request, error))
            return request->fault ?: FAULT_TRANSIENT;
        page->objects.count = 0;
        if (service->read_page(buffer_text(&request->body), request->body.size, page))
            return FAULT_NONE;
    }
    error_set(error, "the answer is not a listing; check the endpoint");
    return FAULT_OTHER;
}

static bool add_objects(struct source_listing *listing, struct service *service,
                        const struct listing_page *page)
{
    FOR_EACH (object, &page->objects) {
        const char *source = arena_format(&listing->arena, "%s%s", service->name, object->key);
        uint64_t stamp = stamp_text(stamp_number(object->size, object->modified.value), object->etag);
        if (!text_ends_with(object->key, "/") &&
            !listing_add(listing, (struct source_entry){.source = source,
                                                        .location = source + strlen(service->name),
                                                        .service = service,
                                                        .stamp = stamp,
                                                        .size = (int64_t)object->size,
                                                        .modified = object->modified.value}))
            return false;
    }
    return true;
}

static enum fault list_prefix(struct source_listing *listing, struct service *service, const char *prefix,
                              struct error *error)
{
    GUARD(map_release) struct map markers = {0};
    const char *marker = NULL;
    while (markers.count < MOST_PAGES) {
        GUARD(page_release) struct listing_page page = {0};
        enum fault fault = fetch_page(listing->http, service,
                                      service->list_query(&page.arena, prefix, marker), &page, error);
        if (fault || !add_objects(listing, service, &page) || !page.next)
            return fault;
        struct map_entry *next = map_add(&markers, page.next, strlen(page.next));
        if (next->value)
            break;
        marker = next->value = (char *)next->key;
    }
    error_set(error, "%s",
              markers.count < MOST_PAGES ? "the server repeats a page" : "more than a million pages");
    return FAULT_OTHER;
}

static bool lies_under(const struct source_entry *entry, const char *prefix)
{
    return text_starts_with(entry->location, prefix) && entry->location[strlen(prefix)] == '/';
}

/* "cores/node-1" means that folder, or that object, where there is one, and not also "cores/node-10". An
 * object stays unlisted, so that its companions are asked for by name: they need not share its prefix. */
static void narrow(struct source_listing *listing, size_t first, const char *prefix)
{
    struct source_entry *entries = listing->entries.items, exact = {0};
    size_t kept = first;
    for (size_t i = first; i < listing->entries.count; i++) {
        if (lies_under(&entries[i], prefix))
            entries[kept++] = entries[i];
        else if (!strcmp(entries[i].location, prefix) && entries[i].size)
            exact = entries[i];
    }
    if (kept == first && exact.source) {
        for (size_t i = first; i < listing->entries.count; i++)
            if (companion_possible(entries[i].source))
                exact.stamp = stamp_number(exact.stamp, entries[i].stamp);
        exact.named = true;
        exact.size = -1;
        entries[kept++] = exact;
    }
    if (kept > first)
        listing->entries.count = kept;
}

/* Credentials may allow one object to be read, and no listing. */
static bool can_be_read(struct http *http, struct service *service, const char *key)
{
    GUARD(request_free)
    struct request *request =
        http_get(http, &(struct request_options){service, key, .size = 1, .optional = true});
    return http_finish(request, NULL) && request->received;
}

void listing_add_remote(struct source_listing *listing, const char *url)
{
    struct arena *arena = &listing->arena;
    struct error error;
    const char *key;
    struct service *service = http_locate(listing->http, arena, url, &key, &error);
    const char *source = service && *service->name ? arena_format(arena, "%s%s", service->name, key)
                                                   : url_without_secrets(arena, url);
    size_t first = listing->entries.count;
    *vector_add(&listing->listed) = source;
    if (!service) {
        listing_fail(listing, source, error.message);
        return;
    }
    bool may_be_object = !text_ends_with(source, "/");
    bool is_object = !service->list_query || (listing->names_objects && may_be_object);
    enum fault fault = is_object ? FAULT_NONE : list_prefix(listing, service, key, &error);
    if (fault && may_be_object && listing->entries.count == first) {
        /* A policy that is scoped to the prefix "cores/" does not let "cores" be listed. */
        if (fault == FAULT_DENIED)
            fault = list_prefix(listing, service, arena_format(arena, "%s/", key), &error);
        is_object = listing->entries.count == first && can_be_read(listing->http, service, key);
    }
    if (fault && !is_object)
        listing_fail(listing, source, arena_format(arena, "cannot list it: %s", error.message));
    if (is_object)
        listing_add(listing,
                    (struct source_entry){source, key, .service = service, .size = -1, .named = true});
    else
        narrow(listing, first, key);
}
