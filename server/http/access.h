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

/* Sets the exchange's role and session. */
void access_identify(struct exchange *exchange, bool by_cookie_too);
enum role role_of_token(const struct server *server, const char *token);

/* What this viewer's forms must send back. */
const char *csrf_token(struct exchange *exchange);
bool csrf_matches(struct exchange *exchange, const char *sent);

/* Adds the cookie to the answer; ROLE_NONE removes it. A session is signed with its role's token and stored
 * nowhere, so it outlasts a restart and ends when the token is changed. */
void session_set(struct exchange *exchange, enum role role);
