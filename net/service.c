#include "net/service.h"

#include "base/text.h"
#include "net/url.h"

static bool prepare_url(struct service *service UNUSED, struct call *call, struct error *error UNUSED)
{
    call->url = call->key;
    return true;
}

static struct service *web_service(void)
{
    struct service *service = NEW(struct service);
    *service = (struct service){.name = "", .prepare = prepare_url};
    return service;
}

void service_free(struct service *service)
{
    if (service)
        arena_release(&service->arena);
    free(service);
}

/* "az://container/key", which may end with a signature; or "s3://bucket/key", where "?" is part of the key.
 */
static struct service *locate_bucket(struct map *services, struct arena *arena, const char *url,
                                     const char **key, struct error *error)
{
    bool azure = text_starts_with(url, "az://");
    const char *query = azure ? strchr(url, '?') : NULL, *sas = query && strstr(query, "sig=") ? query : NULL;
    char *path = arena_copy_span(arena, url, sas ? (size_t)(sas - url) : strlen(url)) + strlen("az://");
    const char *bucket = strsep(&path, "/");
    if (!*bucket || strpbrk(bucket, "@:?"))
        return error_set(error, "the URL must start with the name of a %s", azure ? "container" : "bucket"),
               NULL;
    *key = path ?: "";
    const char *name = arena_format(arena, "%.2s:%s%s", url, bucket, sas ?: "");
    struct map_entry *entry = map_add(services, name, strlen(name));
    if (!entry->value)
        entry->value = azure ? azure_service(bucket, sas, error) : s3_service(bucket, error);
    return entry->value;
}

struct service *services_locate(struct map *services, struct arena *arena, const char *url, const char **key,
                                struct error *error)
{
    if (is_bucket_url(url))
        return locate_bucket(services, arena, url, key, error);
    if (!is_web_url(url))
        return error_set(error, "only az://, s3://, http:// and https:// can be read"), NULL;
    struct map_entry *web = map_add(services, "", 0);
    *key = arena_copy(arena, url);
    return web->value = web->value ?: web_service();
}

void services_release(struct map *services)
{
    for (struct map_entry *entry = NULL; (entry = map_next(services, entry));)
        service_free(entry->value);
    map_release(services);
}

void page_release(struct listing_page *page)
{
    arena_release(&page->arena);
    vector_release(&page->objects);
}
