#include "web/live.h"

#include "base/system/lock.h"
#include "base/text.h"
#include "web/pages/live/forms.h"
#include "web/pages/live/user_query.h"
#include "web/pages/pages.h"

#define HTML_TYPE "text/html; charset=utf-8"

struct website *live_open(const char *path, const struct website_options *options,
                          struct shared_table *shared, struct inquirer *inquirer, struct error *error)
{
    struct store *store = store_open(path, STORE_EXISTING, error);
    if (!store)
        return NULL;
    GUARD(live_close) struct website *website = website_new(store, options);
    website->inquirer = inquirer;
    website->shared = shared;
    const struct crash_table *table = shared_table_borrow(shared, store, error);
    if (!table)
        return NULL;
    /* A first page fills the caches. */
    GUARD(buffer_release) struct buffer unseen = {.limit = PAGE_MOST_BYTES};
    bool good = website_look(website, table, error) && website_page(website, PAGE_GAPS, NULL, &unseen, error);
    shared_table_return(shared);
    store_rollback(store);
    return good ? TAKE(website) : NULL;
}

void live_close(struct website *website)
{
    if (!website)
        return;
    struct store *store = website->store;
    website_free(website);
    store_close(store);
}

void page_reply_release(struct page_reply *reply)
{
    free(reply->location);
    buffer_release(&reply->body);
}

static void send_to_sign_in(struct web_page *page)
{
    const char *next = NULL, *name;
    json_t *value;
    if (page->kind != PAGE_PROBLEM && page->kind != PAGE_OVERVIEW) {
        next = page_address(page, page->kind, page->key);
        json_object_foreach ((json_t *)page->request->query, name, value)
            if (strcmp(name, "key") && strlen(next) < 4 * KIB)
                next = address_with(page->arena, next, name, json_string_value(value));
    }
    page->location = address_with(page->arena, page_address(page, PAGE_SIGN_IN, NULL), "next", next);
}

static void write_from_store(struct web_page *page)
{
    struct website *website = page->website;
    LOCKED(&website->lock);
    const struct crash_table *table = shared_table_borrow(website->shared, website->store, page->error);
    if (!page_check(page, table != NULL))
        return;
    if (page_check(page, website_look(website, table, page->error)))
        website_write(page);
    shared_table_return(website->shared);
    store_rollback(website->store);
}

static void dispatch(struct web_page *page, struct page_reply *reply)
{
    const struct page_request *request = page->request;
    if (page->kind == PAGE_SIGN_IN) {
        page->status = request->notice ? 401 : 0;
        write_sign_in(page);
    } else if (!request->viewer.may_read) {
        send_to_sign_in(page);
    } else if (text_equal(request->path, CSV_PATH) && !request->form) {
        reply->type = "text/csv; charset=utf-8";
        reply->filename = "epicore.csv";
        user_query_as_csv(page);
    } else if (page->kind == PAGE_PROBLEM) {
        page_refuse(page, 404, "There is no page at %.200s.", request->path);
    } else if (page->key && !*page->key && !json_member_text(request->query, "key")) {
        page->location = page_address(page, page->kind - PAGE_CLUSTER + PAGE_CLUSTERS, NULL);
    } else if (request->form) {
        form_take(page);
    } else {
        user_query_run(page);
        if (!page->failed)
            write_from_store(page);
    }
}

void live_answer(struct website *website, const struct page_request *request, struct page_reply *reply)
{
    *reply = (struct page_reply){200, HTML_TYPE, .body.limit = PAGE_MOST_BYTES};
    if (!request->form && shell_asset(request->path, reply))
        return;
    GUARD(arena_release) struct arena arena = {0};
    GUARD(json_decref) json_t *held = json_array();
    struct error error;
    struct web_page page = {website, .out = &reply->body, &arena, held, &error, .request = request};
    page.kind = page_at(request->path, &page.key);
    if (page.key && !*page.key && json_member_text(request->query, "key"))
        page.key = json_member_text(request->query, "key");
    dispatch(&page, reply);
    if (page.failed) {
        live_refuse(page.status ? page.status : 500, error.message, reply);

    } else if (page.location) {
        buffer_truncate(&reply->body, 0);
        reply->status = 303;
        reply->location = must_copy(page.location);
    } else if (page.status) {
        reply->status = page.status;
    }
}

void live_refuse(int status, const char *reason, struct page_reply *reply)
{
    GUARD(arena_release) struct arena arena = {0};
    page_reply_release(reply);
    *reply = (struct page_reply){status, HTML_TYPE, .body.limit = PAGE_MOST_BYTES};
    error_set(&reply->fault, "%s", reason);
    write_problem(&(struct web_page){.kind = PAGE_PROBLEM,
                                     .out = &reply->body,
                                     .arena = &arena,
                                     .request = &(struct page_request){0},
                                     .status = status,
                                     .complaint = reason});
}
