#include "ingest/net/service.h"

#include "base/text.h"

static bool prepare_url(struct service *service __attribute__((unused)), struct call *call,
                        struct error *error __attribute__((unused)))
{
    call->url = call->key;
    return true;
}

struct service *web_service(void)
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

void page_release(struct page *page)
{
    arena_release(&page->arena);
    vector_release(&page->objects);
}
