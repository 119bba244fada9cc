/* The browser's side: pages and their forms, and signing in. */
#include "base/text.h"
#include "server/api/routes.h"
#include "server/http/access.h"
#include "server/work/writer.h"
#include "web/address.h"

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
    if (reply->status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        exchange_log(exchange, &reply->fault);
    if (reply->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        answer_header(exchange, "Allow", "GET");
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
    live_refuse(status, reason, &reply);
    send_page(exchange, &reply);
    return false;
}

struct visit {
    struct website *website;
    struct page_request request;
    struct page_reply reply;
};

static int take_form(struct store *writer, void *context, struct error *error)
{
    struct visit *visit = context;
    visit->request.writer = writer;
    live_answer(visit->website, &visit->request, &visit->reply);
    *error = visit->reply.fault;
    return visit->reply.status == MHD_HTTP_INTERNAL_SERVER_ERROR ? visit->reply.status : 0;
}

static void show(struct exchange *exchange, const parameter_list *query, const parameter_list *form,
                 const char *notice)
{
    GUARD(json_decref) json_t *query_object = object_from(query);
    GUARD(json_decref) json_t *form_object = form ? object_from(form) : NULL;
    struct viewer viewer = {exchange->role >= ROLE_READ, exchange->role == ROLE_FULL,
                            exchange->session != NULL, csrf_token(exchange),
                            .sees_memory = access_sees_memory(exchange)};
    struct visit visit = {exchange->server->website,
                          {exchange->path, query_object, form_object, viewer, notice}};
    struct error error;
    if (!form || !viewer.may_change)
        live_answer(visit.website, &visit.request, &visit.reply);
    else if (writer_run_alone(exchange->server->writer, take_form, &visit, &error))
        live_refuse(MHD_HTTP_INTERNAL_SERVER_ERROR, error.message, &visit.reply);
    send_page(exchange, &visit.reply);
    page_reply_release(&visit.reply);
}

void get_page(struct exchange *exchange)
{
    show(exchange, &exchange->query, NULL, NULL);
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

void post_form(struct exchange *exchange)
{
    GUARD(vector_release) parameter_list form = {0};
    if (read_form(exchange, &form) && (exchange->role < ROLE_READ || check_csrf(exchange, &form)))
        show(exchange, &exchange->query, &form, NULL);
}

void sign_in(struct exchange *exchange)
{
    GUARD(vector_release) parameter_list form = {0};
    if (!read_form(exchange, &form))
        return;
    const char *next = address_is_local(parameter(&form, "next")) ? parameter(&form, "next") : "/";
    const char *token = text_trim(arena_copy(&exchange->arena, parameter(&form, "token") ?: ""));
    enum role role = role_of_token(exchange->server, token);
    if (!access_count_attempt(exchange, token, role))
        return;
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
