#include "net/credentials/entra.h"

#include "base/text.h"
#include "base/time.h"
#include "net/url.h"
#include "record/json.h"

#include <strings.h>

#define RESOURCE "https%3A%2F%2Fstorage.azure.com%2F"
#define JWT_ASSERTION "urn%3Aietf%3Aparams%3Aoauth%3Aclient-assertion-type%3Ajwt-bearer"

/* Entra ID gives a number, and the managed identities give a string. 0 if it is neither. */
static int64_t seconds_at(const json_t *object, const char *key)
{
    int64_t seconds = json_integer_value(json_object_get(object, key));
    if (!seconds && !text_to_integer(json_member_text(object, key) ?: "", &seconds))
        return 0;
    return MAX(0, MIN(seconds, INT64_MAX / SECOND));
}

bool entra_credentials_read(struct entra_credentials *credentials, const char *answer, int64_t *lifetime)
{
    GUARD(json_decref) json_t *object = json_loads(answer, 0, NULL);
    int64_t left = seconds_at(object, "expires_in");
    int64_t end = seconds_at(object, "expires_on");
    if (left)
        *lifetime = left * SECOND;
    else if (end)
        *lifetime = end * SECOND - time_now();
    const char *bearer = json_member_text(object, "access_token");
    return bearer && *bearer && strlen(bearer) < sizeof credentials->bearer &&
           COPY_LINE(credentials->bearer, bearer);
}

static bool obtain(struct token *token, int64_t *lifetime, struct error *error)
{
    GUARD(buffer_release) struct buffer answer = {.limit = TOKEN_MOST_ANSWER};
    if (!token_ask(&token->issuer, &answer, error))
        return false;
    return entra_credentials_read((struct entra_credentials *)token, buffer_text(&answer), lifetime) ||
           failure(error, "the answer of %s has no access_token", token->issuer.name);
}

/* AZURE_TOKEN_CREDENTIALS narrows the chain to one kind, or with "dev" to the developer's tools. */
static bool is_allowed(struct arena *arena, const char *kind)
{
    const char *allowed = setting(arena, "AZURE_TOKEN_CREDENTIALS", NULL);
    return !allowed || !strcasecmp(allowed, "prod") || !strcasecmp(allowed, kind);
}

/* `proof` is the form's last field, whose value is the secret. */
static bool use_entra(struct token_issuer *issuer, struct arena *arena, const char *variable,
                      const char *proof, struct error *error)
{
    const char *tenant = setting(arena, "AZURE_TENANT_ID", NULL);
    const char *client = setting(arena, "AZURE_CLIENT_ID", NULL);
    const char *authority =
        setting(arena, "AZURE_AUTHORITY_HOST", NULL) ?: "https://login.microsoftonline.com";
    if (!tenant || !client)
        return failure(error, "%s needs AZURE_TENANT_ID and AZURE_CLIENT_ID", variable);
    issuer->name = "Entra ID";
    issuer->advice = arena_format(arena, "check AZURE_CLIENT_ID, AZURE_TENANT_ID and %s", variable);
    issuer->url = arena_format(arena, "%s%s/%s/oauth2/v2.0/token", is_url(authority) ? "" : "https://",
                               url_without_final_slash(arena, authority), url_encode(arena, tenant, ""));
    issuer->form = arena_format(arena, "grant_type=client_credentials&client_id=%s&scope=%s.default&%s=",
                                url_encode(arena, client, ""), RESOURCE, proof);
    return true;
}

/* App Service and Container Apps name their own endpoint. A virtual machine has the metadata service. */
static bool use_managed_identity(struct token *token, bool has_own_endpoint, struct arena *arena,
                                 struct error *error)
{
    const char *endpoint = setting(arena, "IDENTITY_ENDPOINT", NULL);
    const char *secret = setting(arena, "IDENTITY_HEADER", NULL);
    const char *host = setting(arena, "AZURE_POD_IDENTITY_AUTHORITY_HOST", NULL);
    const char *client = setting(arena, "AZURE_CLIENT_ID", NULL);
    struct token_issuer issuer = {"the managed identity",
                                  "check that the machine has one, and AZURE_CLIENT_ID", .is_local = true};
    if (endpoint && secret) {
        issuer.url = arena_format(arena, "%s?api-version=2019-08-01", endpoint);
        issuer.header = "X-IDENTITY-HEADER: ";
        issuer.secret = secret;
    } else if (host || !has_own_endpoint) {
        issuer.url = arena_format(arena, "%s/metadata/identity/oauth2/token?api-version=2018-02-01",
                                  url_without_final_slash(arena, host ?: "http://169.254.169.254"));
        issuer.header = "Metadata: ";
        issuer.secret = "true";
        issuer.is_guessed = true;
    } else {
        error_set(&token->failure,
                  "the managed identity was not asked for, because the endpoint is not Azure's, "
                  "and AZURE_POD_IDENTITY_AUTHORITY_HOST is not set");
        return true;
    }
    if (!is_web_url(issuer.url))
        return failure(error, "the managed identity's endpoint must start with http:// or https://");
    issuer.url = arena_format(arena, "%s&resource=%s%s%s", issuer.url, RESOURCE, client ? "&client_id=" : "",
                              url_encode(arena, client ?: "", ""));
    token->issuer = issuer;
    return true;
}

bool entra_credentials_choose(struct entra_credentials *credentials, bool has_own_endpoint,
                              struct arena *arena, struct error *error)
{
    struct token *token = &credentials->token;
    const char *secret = setting(arena, "AZURE_CLIENT_SECRET", NULL);
    const char *file = setting(arena, "AZURE_FEDERATED_TOKEN_FILE", NULL);
    token->obtain = obtain;
    if (secret && is_allowed(arena, "EnvironmentCredential")) {
        token->issuer.secret = secret;
        return use_entra(&token->issuer, arena, "AZURE_CLIENT_SECRET", "client_secret", error);
    }
    if (file && is_allowed(arena, "WorkloadIdentityCredential")) {
        token->issuer.secret_file = file;
        return use_entra(&token->issuer, arena, "AZURE_FEDERATED_TOKEN_FILE",
                         "client_assertion_type=" JWT_ASSERTION "&client_assertion", error);
    }
    if (is_allowed(arena, "ManagedIdentityCredential"))
        return use_managed_identity(token, has_own_endpoint, arena, error);
    error_set(&token->failure, "the managed identity was not asked for, because of AZURE_TOKEN_CREDENTIALS");
    return true;
}
