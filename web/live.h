/* The live pages of a store: a request in, a reply out. It knows nothing of HTTP's wire, of sessions or of
 * tokens: the server decides who is asking, and checks a form's CSRF field before it passes the form on.
 *
 *   GET  /  /clusters  /hosts  /labels  /crashes  /search  /gaps  /releases  /sql  /sql.csv  /study
 *        /clusters/ID  /crashes/ID  /hosts/NAME  /labels/NAME
 *   GET  /sign-in?next=PATH and /assets/NAME, which need no access and read nothing from the store
 *   POST /clusters, /clusters/ID and /hosts/NAME (web/pages/live/forms.h), which need `may_change`
 *
 * The pages also have forms that post to /sign-in (token, next) and /sign-out, and links to
 * /api/v1/crashes/ID and /api/v1/crashes/ID/specimen. Those are the server's to answer. */
#pragma once

#include "base/buffer.h"
#include "epidemiology/cost.h"
#include "epidemiology/table/shared.h"
#include "ingest/source_code.h"
#include "web/inquiry.h"

/* All that the pages need. */
#define WEBSITE_POLICY                                                                              \
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; " \
    "base-uri 'none'; frame-ancestors 'none'"

struct website_options {
    struct prices prices;
    enum disclosure disclosure; /* of a report; or the most that any viewer of the service gets */
    struct source_code_options source_code;
};

static inline enum disclosure disclosure_to_viewer(enum disclosure most, bool sees_memory)
{
    return most == DISCLOSE_ALL && !sees_memory ? DISCLOSE_EVIDENCE : most;
}

/* Opens connections of its own to an existing file, and fills the table: about a second for a
 * million. It never computes the statistics: pages show the snapshot as it stands, beside live counts. It
 * borrows the table and the inquirer. */
struct website *live_open(const char *path, const struct website_options *options,
                          struct shared_table *shared, struct inquirer *inquirer, struct error *error);
void live_close(struct website *front);
DEFINE_GUARD(struct website *, live_close)

struct viewer {
    bool may_read;    /* without it, every page but the two open ones redirects to /sign-in */
    bool may_change;  /* full access: triage forms */
    bool signed_in;   /* has a session to sign out of */
    const char *csrf; /* goes into each form that posts, as the field `csrf`; may be NULL */
    const char *name; /* for the trail; may be NULL */
    bool named_by_proxy;
    bool sees_memory; /* may have specimens, and the words that are no evidence */
};

struct page_request {
    const char *path;    /* percent-decoded, without the query */
    const json_t *query; /* an object of decoded strings, or NULL */
    const json_t *form;  /* the same for the fields of a POST; NULL for GET and HEAD */
    struct viewer viewer;
    const char *notice;       /* why a sign-in has failed, or why the form must not be taken */
    const char *url;          /* the service's address as users reach it, for the commands that pages give */
    const char *symbol_store; /* its folder; may be NULL */
    bool needs_token;
    int client;           /* the socket whose closing ends a query; 0 for none */
    struct store *writer; /* for a form from a viewer who may change things */
    struct record
        *inspected; /* for a crash's page: its specimen's record with variables, if they were asked for */
};

/* Start with a zeroed one. */
struct page_reply {
    int status;
    const char *type;     /* for Content-Type */
    char *location;       /* of a 303: a path on this server, escaped and fit for the header */
    const char *filename; /* of a download, for Content-Disposition; plain ASCII */
    bool immutable;       /* may be cached for ever; nothing else should be cached at all */
    struct buffer body;
    struct error fault; /* of a refusal: its reason, for the log */
};
void page_reply_release(struct page_reply *reply);
#define page_reply_release_guard page_reply_release

/* Always answers: what goes wrong becomes a page with a status of 400 or more. Any thread may call it. A few
 * pages are made at once, and the rest wait in turn; but /sql, /sql.csv, /study and forms, which can take
 * seconds, do their work apart, and hold nobody up. */
void live_answer(struct website *website, const struct page_request *request, struct page_reply *reply);
/* Makes the reply a page that only says why not, for the server's own refusals. `form` has what was typed, or
 * is NULL. */
void live_refuse(int status, const char *reason, const json_t *form, struct page_reply *reply);
