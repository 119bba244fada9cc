/* The keys that sign requests to S3, from the first source in AWS's default chain that has any: the
 * environment, a web identity, a profile, a container's agent, or the instance metadata service. */
#pragma once

#include "net/credentials/aws_profile.h"
#include "net/credentials/token.h"

struct aws_credentials {
    struct token token;
    char key_id[256]; /* "" while requests are anonymous */
    char secret[256], session[16384];
    const char *source;      /* what was chosen, in words; NULL if nothing was */
    const char *not_at_hand; /* what was tried without asking anyone, in words */
};

struct aws_context {
    const struct aws_profile *profile;
    const char *region, *authorities;
    bool has_own_endpoint; /* such as MinIO, which says nothing for this machine being in AWS */
};

/* Only chooses: nobody is asked before token_renew. Its text goes into the arena. */
MUST_CHECK bool aws_credentials_choose(struct aws_credentials *credentials, const struct aws_context *context,
                                       struct arena *arena, struct error *error);
/* Takes the keys from an issuer's answer, in STS's XML or in JSON. False if it has none. */
bool aws_credentials_read(struct aws_credentials *credentials, const char *answer, int64_t *lifetime);
/* What to tell someone whose request was denied. */
void aws_credentials_advise(const struct aws_credentials *credentials, struct error *advice);
