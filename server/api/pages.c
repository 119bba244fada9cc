/* The browser's side: pages and their forms, and signing in. */
#include "base/text.h"
#include "server/api/routes.h"
#include "server/api/variables.h"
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
    live_refuse(status, reason, NULL, &reply);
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

static struct viewer viewer_of(struct exchange *exchange, const char *given_name)
{
    const char *user = access_proxy_user(exchange);
    return (struct viewer){.may_read = exchange->role >= ROLE_READ,
                           .may_change = exchange->role == ROLE_FULL,
                           .signed_in = exchange->session != NULL,
                           .csrf = csrf_token(exchange),
                           .name = user ?: given_name ?: access_remembered_name(exchange),
                           .named_by_proxy = user != NULL,
                           .sees_memory = access_sees_memory(exchange)};
}

static void show(struct exchange *exchange, const parameter_list *query, const parameter_list *form,
                 const char *notice)
{
    GUARD(json_decref) json_t *query_object = object_from(query);
    GUARD(json_decref) json_t *form_object = form ? object_from(form) : NULL;
    const char *name = json_member_text(form_object, "by");
    struct visit visit = {exchange->server->website,
                          {exchange->path, query_object, form_object, viewer_of(exchange, name), notice,
                           exchange_website(exchange), exchange->server->symbol_store,
                           exchange->server->options->tokens[ROLE_FULL] != NULL, exchange_socket(exchange)}};
    struct error error;
    GUARD(record_free) struct record *inspected = NULL;
    int refusal = !form && variables_are_wanted(exchange) ? variables_read(exchange, &inspected, &error) : 0;
    visit.request.inspected = inspected;
    if (refusal)
        live_refuse(refusal, error.message, NULL, &visit.reply);
    else if (!form || !visit.request.viewer.may_change)
        live_answer(visit.website, &visit.request, &visit.reply);
    else if (writer_run_alone(exchange->server->writer, take_form, &visit, &error))
        live_refuse(MHD_HTTP_INTERNAL_SERVER_ERROR, error.message, form_object, &visit.reply);
    send_page(exchange, &visit.reply);
    page_reply_release(&visit.reply);
    if (name)
        access_remember_name(exchange, name);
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

/* Begins a session if the form's token is good, and otherwise says why not. False once it has answered. */
static bool try_token(struct exchange *exchange, const parameter_list *form, const char **notice)
{
    const char *token = text_trim(arena_copy(&exchange->arena, parameter(form, "token") ?: ""));
    enum role role = role_of_token(exchange->server, token);
    if (!access_count_attempt(exchange, token, role))
        return false;
    *notice = NULL;
    if (role >= ROLE_READ)
        session_begin(exchange, role);
    else
        *notice = role ? "That token can only upload." : "That is not one of this service's tokens.";
    return true;
}

/* A form that was interrupted by the end of a session comes again with the token, which proves more than the
 * CSRF field does. */
void post_form(struct exchange *exchange)
{
    GUARD(vector_release) parameter_list form = {0};
    const char *notice = NULL;
    if (!read_form(exchange, &form))
        return;
    bool signs_in = parameter(&form, "token") != NULL;
    if (signs_in && !try_token(exchange, &form, &notice))
        return;
    if (!signs_in && exchange->role == ROLE_FULL && !csrf_matches(exchange, parameter(&form, "csrf")))
        notice = "The form is from before a restart of the service, or from an earlier sign-in.";
    show(exchange, &exchange->query, &form, notice);
    if (signs_in && !notice)
        session_send(exchange);
}

void sign_in(struct exchange *exchange)
{
    GUARD(vector_release) parameter_list form = {0};
    const char *notice;
    if (!read_form(exchange, &form) || !try_token(exchange, &form, &notice))
        return;
    const char *next = address_is_local(parameter(&form, "next")) ? parameter(&form, "next") : "/";
    if (notice) {
        show(exchange, &(parameter_list){&(struct attribute){"next", next}, 1}, &form, notice);
        return;
    }
    answer_redirect(exchange, next);
    session_send(exchange);
    if (parameter(&form, "by"))
        access_remember_name(exchange, parameter(&form, "by"));
}

void sign_out(struct exchange *exchange)
{
    GUARD(vector_release) parameter_list form = {0};
    if (!read_form(exchange, &form))
        return;
    if (exchange->session && !csrf_matches(exchange, parameter(&form, "csrf"))) {
        refuse_page(exchange, MHD_HTTP_FORBIDDEN,
                    "The form is out of date, or is another site's. Load the page again.");
        return;
    }
    answer_redirect(exchange, "/sign-in");
    session_finish(exchange);
}
