/* The browser's side: pages and their forms, and signing in. */
#include "base/text.h"
#include "web/address.h"
#include "web/server/api/routes.h"
#include "web/server/http/access.h"
#include "web/server/work/readers.h"
#include "web/server/work/writer.h"

static json_t *object_from(const parameter_list *parameters)
{
    json_t *object = json_object();
    FOR_EACH (each, parameters)
        json_object_set_new(object, each->key, json_string(each->value));
    return object;
}

static void send_page(struct exchange *exchange, const struct page_reply *reply)
{
    answer_bytes(exchange, (unsigned)reply->status, reply->type, buffer_text(&reply->body), reply->body.size);
    if (reply->location)
        answer_header(exchange, "Location", reply->location);
    if (reply->filename)
        answer_as_download(exchange, reply->filename);
    if (reply->immutable)
        answer_header(exchange, "Cache-Control", "public, max-age=31536000, immutable");
}

static bool refuse_page(struct exchange *exchange, int status, const char *reason)
{
    GUARD(page_reply_release) struct page_reply reply = {0};
    website_refuse(status, reason, &reply);
    send_page(exchange, &reply);
    return false;
}

static void show(struct exchange *exchange, const parameter_list *query, const parameter_list *form,
                 const char *notice)
{
    GUARD(json_decref) json_t *query_object = object_from(query);
    GUARD(json_decref) json_t *form_object = form ? object_from(form) : NULL;
    GUARD(page_reply_release) struct page_reply reply = {0};
    struct viewer viewer = {exchange->role >= ROLE_READ, exchange->role == ROLE_FULL,
                            exchange->session != NULL, csrf_token(exchange)};
    website_answer(exchange->server->website,
                   &(struct page_request){exchange->path, query_object, form_object, viewer, notice}, &reply);
    send_page(exchange, &reply);
}

void get_page(struct exchange *exchange)
{
    struct readers *readers = exchange->server->readers;
    bool is_long = exchange->role >= ROLE_READ &&
                   text_among(exchange->path, (const char *const[]){"/sql", "/sql.csv", "/study", NULL});
    if (is_long && !long_read_begin(readers)) {
        refuse_page(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "Too many queries are running. Try again.");
        return;
    }
    show(exchange, &exchange->query, NULL, NULL);
    if (is_long)
        long_read_end(readers);
}

static bool read_form(struct exchange *exchange, parameter_list *form)
{
    return parameters_parse(&exchange->arena, buffer_text(&exchange->text), form) ||
           refuse_page(exchange, MHD_HTTP_BAD_REQUEST, "The form has too many fields.");
}

static bool check_csrf(struct exchange *exchange, const parameter_list *form)
{
    return csrf_matches(exchange, parameter(form, "csrf")) ||
           refuse_page(exchange, MHD_HTTP_FORBIDDEN,
                       "The form is out of date, or is another site's. Load the page again.");
}

static bool write_nothing(struct store *store, struct classifier *classifier, void *context,
                          struct error *error)
{
    (void)store, (void)classifier, (void)context, (void)error;
    return true;
}

void post_form(struct exchange *exchange)
{
    GUARD(vector_release) parameter_list form = {0};
    struct error error;
    if (!read_form(exchange, &form) || (exchange->role >= ROLE_READ && !check_csrf(exchange, &form)))
        return;
    show(exchange, &exchange->query, &form, NULL);
    /* The pages commit on a connection of their own, which does not sync. */
    if (exchange->role == ROLE_FULL &&
        !writer_run_alone(exchange->server->writer, write_nothing, NULL, &error))
        answer_fault(exchange, &error);
}

void sign_in(struct exchange *exchange)
{
    GUARD(vector_release) parameter_list form = {0};
    if (!read_form(exchange, &form))
        return;
    const char *next = address_is_local(parameter(&form, "next") ?: "") ? parameter(&form, "next") : "/";
    enum role role = role_of_token(exchange->server,
                                   text_trim(arena_copy(&exchange->arena, parameter(&form, "token") ?: "")));
    if (role >= ROLE_READ) {
        answer_redirect(exchange, next);
        session_set(exchange, role);
    } else {
        show(exchange, &(parameter_list){&(struct attribute){"next", next}, 1}, NULL,
             role ? "That token can only upload." : "That is not one of this service's tokens.");
    }
}

void sign_out(struct exchange *exchange)
{
    GUARD(vector_release) parameter_list form = {0};
    if (!read_form(exchange, &form) || (exchange->session && !check_csrf(exchange, &form)))
        return;
    answer_redirect(exchange, "/sign-in");
    session_set(exchange, ROLE_NONE);
}
