/* A bearer token for Azure Storage, from the first source in Azure's default chain that is set up: a client
 * secret, a workload identity, or the machine's managed identity. */
#pragma once

#include "net/credentials/token.h"

struct entra_credentials {
    struct token token;
    char bearer[16384]; /* "" while requests are anonymous */
};

/* Only chooses: nobody is asked before token_renew. An endpoint of the user's own, such as Azurite, says
 * nothing for this machine being in Azure. The text goes into the arena. */
MUST_CHECK bool entra_credentials_choose(struct entra_credentials *credentials, bool has_own_endpoint,
                                         struct arena *arena, struct error *error);
/* Takes the token from an issuer's answer. False if it has none. */
bool entra_credentials_read(struct entra_credentials *credentials, const char *answer, int64_t *lifetime);
