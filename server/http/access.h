/* Who is asking, and whether a browser was made to ask by another site. */
#pragma once

#include "server/http/exchange.h"

/* Each check refuses the request if it fails. */

/* The Host header names this service. Otherwise a site could point its own name at it, and read the answers.
 */
MUST_CHECK bool access_check_host(struct exchange *exchange);
/* A request that changes something comes from no other site. */
MUST_CHECK bool access_check_origin(struct exchange *exchange);
/* The exchange's role covers `needed`. */
MUST_CHECK bool access_check_role(struct exchange *exchange, enum role needed);

/* Whether it may have raw memory: it has the full token, or there is none and it is root or the service's
 * user. */
bool access_sees_memory(const struct exchange *exchange);

/* Sets the exchange's role and session. It fails only as the next does. */
MUST_CHECK bool access_identify(struct exchange *exchange, bool by_cookie_too);
/* Counts a secret that gave `role`. It fails while the client is throttled for wrong ones. */
MUST_CHECK bool access_count_attempt(struct exchange *exchange, const char *secret, enum role role);
enum role role_of_token(const struct server *server, const char *token);

/* What this viewer's forms must send back. */
const char *csrf_token(struct exchange *exchange);
bool csrf_matches(struct exchange *exchange, const char *sent);

/* A session is signed with its role's token, so it outlasts a restart and ends when the token is changed. The
 * first gives the exchange a new one, and the second adds its cookie to the answer. The third ends it for
 * every copy of the cookie, and removes this one. */
void session_begin(struct exchange *exchange, enum role role);
void session_send(struct exchange *exchange);
void session_finish(struct exchange *exchange);

/* The name in the header that --user-header names, or NULL. */
const char *access_proxy_user(struct exchange *exchange);
/* The name that this browser last gave, or NULL; and the way to have it remember another. */
const char *access_remembered_name(struct exchange *exchange);
void access_remember_name(struct exchange *exchange, const char *name);
