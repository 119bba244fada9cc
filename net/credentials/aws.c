#include "net/credentials/aws.h"

#include "base/text.h"
#include "base/time.h"
#include "net/url.h"
#include "net/xml.h"
#include "record/json.h"

#include <arpa/inet.h>
#include <strings.h>

#define ECS_AGENT "169.254.170.2"
#define ROLES_PATH "/latest/meta-data/iam/security-credentials/"

static bool keep_keys(struct aws_credentials *credentials, const char *key_id, const char *secret,
                      const char *session)
{
    struct aws_credentials fresh;
    if (!COPY_LINE(fresh.key_id, key_id) || !COPY_LINE(fresh.secret, secret) ||
        !COPY_LINE(fresh.session, session ?: "") || !*key_id)
        return false;
    memcpy(credentials->key_id, fresh.key_id, sizeof fresh.key_id);
    memcpy(credentials->secret, fresh.secret, sizeof fresh.secret);
    memcpy(credentials->session, fresh.session, sizeof fresh.session);
    return true;
}

bool aws_credentials_read(struct aws_credentials *credentials, const char *answer, int64_t *lifetime)
{
    enum { KEY_ID, SECRET, SESSION, TOKEN, EXPIRATION, FIELDS };
    static const char *const NAMES[FIELDS] = {"AccessKeyId", "SecretAccessKey", "SessionToken", "Token",
                                              "Expiration"};
    GUARD(arena_release) struct arena arena = {0};
    GUARD(json_decref) json_t *object = json_loads(answer, 0, NULL);
    GUARD(xmlFreeDoc) xmlDoc *document = object ? NULL : xml_parse(answer, strlen(answer));
    const xmlNode *result =
        xml_child(xml_root(document, "AssumeRoleWithWebIdentityResponse"), "AssumeRoleWithWebIdentityResult");
    const char *values[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        values[i] = object ? json_member_text(object, NAMES[i])
                           : xml_text(&arena, xml_child(result, "Credentials"), NAMES[i]);
    int64_t end;
    if (!values[EXPIRATION])
        *lifetime = DAY;
    else if (time_parse(values[EXPIRATION], &end, NULL))
        *lifetime = end - time_now();
    return keep_keys(credentials, values[KEY_ID], values[SECRET], values[SESSION] ?: values[TOKEN]);
}

static bool take_answer(struct token *token, const struct buffer *answer, int64_t *lifetime,
                        struct error *error)
{
    return aws_credentials_read((struct aws_credentials *)token, buffer_text(answer), lifetime) ||
           failure(error, "the answer of %s has no AccessKeyId and SecretAccessKey", token->issuer.name);
}

static bool obtain(struct token *token, int64_t *lifetime, struct error *error)
{
    GUARD(buffer_release) struct buffer answer = {.limit = TOKEN_MOST_ANSWER};
    return token_ask(&token->issuer, &answer, error) && take_answer(token, &answer, lifetime, error);
}

/* IMDSv2 takes three requests: for a session, for the name of the instance's role, and for the role's keys.
 */
static bool obtain_from_instance(struct token *token, int64_t *lifetime, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(buffer_release) struct buffer answer = {.limit = TOKEN_MOST_ANSWER};
    const char *header = "X-aws-ec2-metadata-token-ttl-seconds: 60";
    struct http_message message = {arena_format(&arena, "%s/latest/api/token", token->issuer.url), "PUT",
                                   .headers = {&header, 1}, .content_type = "text/plain", .bytes = ""};
    if (!token_send(&token->issuer, &message, &answer, error))
        return false;
    struct token_issuer step = token->issuer;
    step.header = "X-aws-ec2-metadata-token: ";
    step.secret = text_trim(arena_copy(&arena, buffer_text(&answer)));
    step.url = arena_format(&arena, "%s" ROLES_PATH, step.url);
    buffer_truncate(&answer, 0);
    if (!token_ask(&step, &answer, error))
        return false;
    const char *role = text_trim(arena_copy(&arena, buffer_text(&answer)));
    step.url = arena_format(&arena, "%s%s", step.url, url_encode(&arena, role, "+=,@"));
    buffer_truncate(&answer, 0);
    return token_ask(&step, &answer, error) && take_answer(token, &answer, lifetime, error);
}

struct aws_choice {
    struct aws_credentials *credentials;
    const struct aws_context *context;
    struct arena *arena;
    struct error *error;
};

static const char *variable(const struct aws_choice *choice, const char *name)
{
    return setting(choice->arena, name, NULL);
}

static bool use_issuer(const struct aws_choice *choice, struct token_issuer issuer)
{
    issuer.authorities = choice->context->authorities;
    choice->credentials->token = (struct token){issuer, obtain};
    choice->credentials->source = issuer.name;
    return true;
}

static bool use_web_identity(const struct aws_choice *choice, const char *file, const char *role,
                             const char *session)
{
    struct arena *arena = choice->arena;
    const char *region = choice->context->region;
    if (!role)
        return failure(choice->error, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
    const char *url = variable(choice, "AWS_ENDPOINT_URL_STS")
                          ?: aws_setting(choice->context->profile, arena, "AWS_ENDPOINT_URL", "endpoint_url");
    if (!url)
        url = arena_format(arena, "https://sts.%s.amazonaws.com%s/", region,
                           text_starts_with(region, "cn-") ? ".cn" : "");
    if (!is_web_url(url))
        return failure(choice->error, "AWS_ENDPOINT_URL_STS must start with http:// or https://");
    const char *form = arena_format(
        arena,
        "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=%s&RoleSessionName=%s&WebIdentityToken=",
        url_encode(arena, role, ""), url_encode(arena, session ?: "epicore", ""));
    return use_issuer(choice, (struct token_issuer){"STS", "check AWS_ROLE_ARN", .url = url, .form = form,
                                                    .secret_file = file});
}

static bool use_environment(const struct aws_choice *choice)
{
    const char *key_id = variable(choice, "AWS_ACCESS_KEY_ID");
    const char *file = variable(choice, "AWS_WEB_IDENTITY_TOKEN_FILE");
    if (!key_id)
        return !file || use_web_identity(choice, file, variable(choice, "AWS_ROLE_ARN"),
                                         variable(choice, "AWS_ROLE_SESSION_NAME"));
    choice->credentials->source = "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN";
    return keep_keys(choice->credentials, key_id, variable(choice, "AWS_SECRET_ACCESS_KEY"),
                     variable(choice, "AWS_SESSION_TOKEN")) ||
           failure(choice->error,
                   "AWS_ACCESS_KEY_ID needs AWS_SECRET_ACCESS_KEY, and each must be one short line");
}

static bool use_profile(const struct aws_choice *choice)
{
    const struct aws_profile *profile = choice->context->profile;
    const char *name = arena_format(choice->arena, "the profile '%.100s'", profile->name);
    const char *role = aws_profile_get(profile, "role_arn");
    const char *file = aws_profile_get(profile, "web_identity_token_file");
    const char *key_id = aws_profile_get(profile, "aws_access_key_id");
    const char *command = aws_profile_get(profile, "credential_process");
    bool signs_on = aws_profile_get(profile, "sso_session") || aws_profile_get(profile, "sso_start_url");
    if (role && file)
        return use_web_identity(choice, file, role, aws_profile_get(profile, "role_session_name"));
    if (role || (signs_on && !key_id && !command))
        return failure(
            choice->error,
            "%s uses %s, which only AWS's own tools follow; make a profile with 'credential_process = aws "
            "configure export-credentials --profile %.100s', and name it in AWS_PROFILE",
            name, role ? "role_arn" : "single sign-on", profile->name);
    if (key_id) {
        choice->credentials->source = name;
        return keep_keys(choice->credentials, key_id, aws_profile_get(profile, "aws_secret_access_key"),
                         aws_profile_get(profile, "aws_session_token")) ||
               failure(choice->error, "%s has aws_access_key_id without aws_secret_access_key", name);
    }
    name = arena_format(choice->arena, "the credential_process of %s", name);
    return !command || use_issuer(choice, (struct token_issuer){name, .command = command});
}

/* The token for the agent must not cross a network in the clear. */
static bool may_be_agent(struct arena *arena, const char *url)
{
    static const char *const AGENTS[] = {"localhost",      "[::1]",          ECS_AGENT,
                                         "169.254.170.23", "[fd00:ec2::23]", NULL};
    const char *host = url_host(arena, url);
    struct in_addr address;
    bool is_loopback =
        inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return text_starts_with(url, "https://") ||
           (is_web_url(url) && (is_loopback || text_among(host, AGENTS)));
}

static bool use_container(const struct aws_choice *choice)
{
    const char *path = variable(choice, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url = path ? arena_format(choice->arena, "http://" ECS_AGENT "%s", path)
                           : variable(choice, "AWS_CONTAINER_CREDENTIALS_FULL_URI");
    if (!url)
        return true;
    if (!may_be_agent(choice->arena, url))
        return failure(choice->error,
                       "AWS_CONTAINER_CREDENTIALS_%s_URI must lead to loopback, to the agent of ECS or "
                       "EKS, or to an https:// URL",
                       path ? "RELATIVE" : "FULL");
    return use_issuer(choice, (struct token_issuer){
                                  "the container's agent", "check the role of the task or the pod",
                                  .url = url, .header = "Authorization: ",
                                  .secret = variable(choice, "AWS_CONTAINER_AUTHORIZATION_TOKEN"),
                                  .secret_file = variable(choice, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
                                  .is_local = !text_starts_with(url, "https://")});
}

static const char *instance_service_url(const struct aws_choice *choice, const char **why_not)
{
    const struct aws_profile *profile = choice->context->profile;
    const char *url = aws_setting(profile, choice->arena, "AWS_EC2_METADATA_SERVICE_ENDPOINT",
                                  "ec2_metadata_service_endpoint");
    const char *mode = aws_setting(profile, choice->arena, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                   "ec2_metadata_service_endpoint_mode");
    if (!strcasecmp(variable(choice, "AWS_EC2_METADATA_DISABLED") ?: "", "true")) {
        *why_not = "AWS_EC2_METADATA_DISABLED is set";
        return NULL;
    }
    if (url)
        return url_without_final_slash(choice->arena, url);
    if (choice->context->has_own_endpoint) {
        *why_not = "the endpoint is not AWS's, and AWS_EC2_METADATA_SERVICE_ENDPOINT is not set";
        return NULL;
    }
    return !strcasecmp(mode ?: "", "IPv6") ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
}

static bool use_instance(const struct aws_choice *choice)
{
    struct aws_credentials *credentials = choice->credentials;
    const char *why_not = NULL;
    const char *url = instance_service_url(choice, &why_not);
    credentials->not_at_hand =
        arena_format(choice->arena,
                     "AWS_ACCESS_KEY_ID, AWS_WEB_IDENTITY_TOKEN_FILE, the profile '%.100s' in ~/.aws, "
                     "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI and AWS_CONTAINER_CREDENTIALS_FULL_URI",
                     choice->context->profile->name);
    if (!url) {
        error_set(&credentials->token.failure, "the instance metadata service was not asked, because %s",
                  why_not);
        return true;
    }
    if (!is_web_url(url))
        return failure(choice->error,
                       "AWS_EC2_METADATA_SERVICE_ENDPOINT must start with http:// or https://");
    const char *timeout = aws_setting(choice->context->profile, choice->arena, "AWS_METADATA_SERVICE_TIMEOUT",
                                      "metadata_service_timeout");
    int64_t seconds;
    if (!text_to_integer(timeout ?: "", &seconds) || seconds < 1 || seconds > 600)
        seconds = 1;
    use_issuer(choice, (struct token_issuer){
                           "the instance metadata service", "check that the instance has a role", .url = url,
                           .is_local = true, .is_guessed = true, .timeout = seconds * SECOND});
    credentials->token.obtain = obtain_from_instance;
    return true;
}

bool aws_credentials_choose(struct aws_credentials *credentials, const struct aws_context *context,
                            struct arena *arena, struct error *error)
{
    static bool (*const CHAIN[])(const struct aws_choice *) = {use_environment, use_profile, use_container,
                                                               use_instance};
    for (size_t i = 0; i < COUNT_OF(CHAIN) && !credentials->source; i++)
        if (!CHAIN[i](&(struct aws_choice){credentials, context, arena, error}))
            return false;
    return true;
}

void aws_credentials_advise(const struct aws_credentials *credentials, struct error *advice)
{
    if (*credentials->key_id)
        error_set(advice, "check the keys from %s; they need s3:GetObject and s3:ListBucket",
                  credentials->source);
    else
        error_set(advice, "the request was anonymous, because no credentials were found in %s; %s",
                  credentials->not_at_hand, credentials->token.failure.message);
}
