#include "web/pages/live/forms.h"

#include "base/text.h"
#include "rules/epidemiology/inventory/inventory.h"
#include "rules/triage/triage.h"
#include "schema/crashes/clusters.h"
#include "web/parts/lists/listing.h"

#define PICKED "pick-"

/* A browser sends each line break as CR LF. */
static const char *field(struct web_page *page, const char *name)
{
    char *text = arena_copy(page->arena, member_text(page->request->form, name)), *out = text;
    if (!text)
        return NULL;
    for (const char *at = text; *at; at++)
        if (*at != '\r')
            *out++ = *at;
    *out = '\0';
    return text_trim(text);
}

static void decide(struct web_page *page, struct store *store, const char *id,
                   const struct decision *decision)
{
    int64_t number = 0;
    if (!decision_check(decision, page->error) || !cluster_find(store, id, &number, page->error))
        page_refuse(page, 400, "%s", page->error->message);
    else if (!number)
        page_refuse(page, 404, "No cluster has the id '%.80s'.", id);
    else
        page_check(page, triage_decide(store, number, decision, page->error));
}

static void decide_picked(struct web_page *page, struct store *store)
{
    const char *name;
    json_t *value;
    if (json_object_size(page->request->form) > 2 * (size_t)LIST_ROWS)
        page_refuse(page, 400, "Select at most %d clusters at once.", LIST_ROWS);
    json_object_foreach ((json_t *)page->request->form, name, value)
        if (!page->failed && text_starts_with(name, PICKED))
            decide(page, store, name + strlen(PICKED), &(struct decision){field(page, "state")});
}

static void mark(struct web_page *page, struct store *store)
{
    const char *kind = field(page, "mark"), *note = field(page, "note");
    if (!text_among(kind, (const char *const[]){"drained", "repaired", "none", NULL}))
        page_refuse(page, 400, "A mark is 'drained', 'repaired' or 'none'.");
    else if (note && strlen(note) > TRIAGE_MOST_NOTE)
        page_refuse(page, 400, "A note has at most %d bytes.", TRIAGE_MOST_NOTE);
    else if (!inventory_mark(store, page->key, strcmp(kind, "none") ? kind : NULL, time_now(),
                             note && *note ? note : NULL, page->error))
        page_refuse(page, 400, "%s", page->error->message);
}

void form_take(struct web_page *page)
{
    if (page->kind != PAGE_CLUSTER && page->kind != PAGE_CLUSTERS && page->kind != PAGE_HOST)
        page_refuse(page, 405, "This page has no form.");
    else if (!page_may_change(page))
        page_refuse(page, 403,
                    "Your token is read-only. Sign in with the server's EPICORE_TOKEN to change this.");
    GUARD(store_close)
    struct store *store =
        page->failed ? NULL : store_open(store_path(page->website->store), STORE_EXISTING, page->error);
    if (!page_check(page, store != NULL))
        return;
    if (page->kind == PAGE_CLUSTER)
        decide(page, store, page->key,
               &(struct decision){field(page, "state"), field(page, "note"), field(page, "ticket")});
    else if (page->kind == PAGE_CLUSTERS)
        decide_picked(page, store);
    else
        mark(page, store);
    page->location = arena_format(page->arena, "%s#saved", own_address(page));
}
