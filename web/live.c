#include "web/live.h"

#include "base/system/turns.h"
#include "base/text.h"
#include "web/pages/live/forms.h"
#include "web/pages/live/user_query.h"
#include "web/pages/pages.h"

#define HTML_TYPE "text/html; charset=utf-8"

/* The websites that pages are made with. Each has a connection and caches of its own, and they share the
 * table. The one that live_open gives holds only the options. */
struct website_pool {
    struct turns turns;
    pthread_mutex_t lock;
    VECTOR(struct website *) idle;
};

static struct website *take_idle(struct website_pool *pool)
{
    turn_begin(&pool->turns);
    LOCKED(&pool->lock);
    return pool->idle.items[--pool->idle.count];
}

static void put_idle(struct website_pool *pool, struct website *website)
{
    LOCKED(&pool->lock);
    *vector_add(&pool->idle) = website;
    turn_end(&pool->turns);
}

static void write_with(struct website *website, struct web_page *page)
{
    const struct crash_table *table = shared_table_borrow(website->shared, website->store, page->error);
    if (!page_check(page, table != NULL))
        return;
    page->website = website;
    if (page_check(page, website_look(website, table, page->error)))
        website_write(page);
    shared_table_return(website->shared);
    store_rollback(website->store);
}

/* A first page fills its caches. */
static bool warm_up(struct website *website, struct error *error)
{
    GUARD(buffer_release) struct buffer unseen = {.limit = PAGE_MOST_BYTES};
    GUARD(arena_release) struct arena arena = {0};
    GUARD(json_decref) json_t *held = json_array();
    struct web_page page = {website, PAGE_GAPS, NULL, &unseen, &arena, held, error};
    write_with(website, &page);
    return !page.failed;
}

struct website *live_open(const char *path, const struct website_options *options,
                          struct shared_table *shared, struct inquirer *inquirer, struct error *error)
{
    GUARD(live_close) struct website *front = website_new(NULL, options);
    front->inquirer = inquirer;
    front->shared = shared;
    front->pool = NEW(struct website_pool);
    front->pool->turns.width = shared_table_width();
    while (front->pool->idle.count < front->pool->turns.width) {
        struct store *store = store_open_reader(path, error);
        if (!store)
            return NULL;
        struct website *website = *vector_add(&front->pool->idle) = website_new(store, options);
        website->inquirer = inquirer;
        website->shared = shared;
        if (!warm_up(website, error))
            return NULL;
    }
    return TAKE(front);
}

void live_close(struct website *front)
{
    if (!front)
        return;
    FOR_EACH (website, &front->pool->idle) {
        struct store *store = (*website)->store;
        website_free(*website);
        store_close(store);
    }
    vector_release(&front->pool->idle);
    free(front->pool);
    free(front);
}

void page_reply_release(struct page_reply *reply)
{
    free(reply->location);
    buffer_release(&reply->body);
}

static void send_to_sign_in(struct web_page *page)
{
    const char *next = NULL;
    if (page->kind != PAGE_PROBLEM && page->kind != PAGE_OVERVIEW) {
        next = page_address(page, page->kind, page->key);
        FOR_EACH_KEY (name, value, page->request->query)
            if (strcmp(name, "key") && strlen(next) < 4 * KIB)
                next = address_with(page->arena, next, name, json_string_value(value));
    }
    page->location = address_with(page->arena, page_address(page, PAGE_SIGN_IN, NULL), "next", next);
}

static void write_from_store(struct web_page *page)
{
    struct website *front = page->website, *website = take_idle(front->pool);
    write_with(website, page);
    page->website = front;
    put_idle(front->pool, website);
}

static void dispatch(struct web_page *page, struct study *study, struct page_reply *reply)
{
    const struct page_request *request = page->request;
    if (page->kind == PAGE_SIGN_IN) {
        page->status = request->notice ? 401 : 0;
        write_sign_in(page);
    } else if (request->form && !request->viewer.may_change) {
        page->status = request->viewer.may_read ? 403 : 401;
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
        if (page->complaint)
            write_from_store(page);
    } else {
        user_query_run(page, study);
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
    GUARD(study_release) struct study study = {0};
    struct error error;
    struct web_page page = {website, .out = &reply->body, &arena, held, &error, .request = request};
    page.kind = page_at(request->path, &page.key);
    if (page.key && !*page.key && json_member_text(request->query, "key"))
        page.key = json_member_text(request->query, "key");
    dispatch(&page, &study, reply);
    if (page.failed) {
        live_refuse(page.status ?: 500, error.message, request->form, reply);
    } else if (page.location) {
        buffer_truncate(&reply->body, 0);
        reply->status = 303;
        reply->location = must_copy(page.location);
    } else if (page.status) {
        reply->status = page.status;
    }
}

void live_refuse(int status, const char *reason, const json_t *form, struct page_reply *reply)
{
    GUARD(arena_release) struct arena arena = {0};
    page_reply_release(reply);
    *reply = (struct page_reply){status, HTML_TYPE, .body.limit = PAGE_MOST_BYTES};
    error_set(&reply->fault, "%s", reason);
    write_problem(&(struct web_page){.kind = PAGE_PROBLEM,
                                     .out = &reply->body,
                                     .arena = &arena,
                                     .request = &(struct page_request){.form = form},
                                     .status = status,
                                     .complaint = reason});
}
