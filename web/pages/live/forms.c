#include "web/pages/live/forms.h"

#include "base/text.h"
#include "web/actions.h"
#include "web/parts/lists/listing.h"

#define PICKED "pick-"

/* A browser sends each line break as CR LF. */
static const char *field(struct web_page *page, const char *name)
{
    char *text = arena_copy(page->arena, json_member_text(page->request->form, name)), *out = text;
    if (!text)
        return NULL;
    for (const char *at = text; *at; at++)
        if (*at != '\r')
            *out++ = *at;
    *out = '\0';
    return text_trim(text);
}

static void decide(struct web_page *page, const char *id, struct decision decision)
{
    struct action action = {page->request->writer, .error = page->error};
    if (page_accept(page, decision_set_state(&decision, field(page, "state"), page->error) ? 0 : 400))
        page_accept(page, action_decide(&action, &(text_list){&id, 1}, &decision));
}

static void decide_picked(struct web_page *page)
{
    GUARD(vector_release) text_list ids = {0};
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)page->request->form, name, value)
        if (text_starts_with(name, PICKED))
            *vector_add(&ids) = name + strlen(PICKED);
    if (ids.count > LIST_ROWS)
        page_refuse(page, 400, "Select at most %d clusters at once.", LIST_ROWS);
    FOR_EACH (id, &ids)
        if (!page->failed)
            decide(page, *id, (struct decision){0});
}

static void mark(struct web_page *page)
{
    struct host_mark mark = {page->key, field(page, "mark"), field(page, "note"), time_now()};
    page_accept(page, action_mark(&(struct action){page->request->writer, .error = page->error}, &mark));
}

void form_take(struct web_page *page)
{
    if (page->kind != PAGE_CLUSTER && page->kind != PAGE_CLUSTERS && page->kind != PAGE_HOST)
        page_refuse(page, 405, "This page has no form.");
    else if (!page_may_change(page))
        page_refuse(page, 403,
                    "Your token is read-only. Sign in with the server's EPICORE_TOKEN to change this.");
    else if (page->kind == PAGE_CLUSTER)
        decide(page, page->key, (struct decision){.note = field(page, "note"), field(page, "ticket")});
    else if (page->kind == PAGE_CLUSTERS)
        decide_picked(page);
    else
        mark(page);
    page->location = arena_format(page->arena, "%s#saved", own_address(page));
}
