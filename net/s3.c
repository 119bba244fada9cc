/* S3 and its compatibles: keys, session tokens and web identity. Requests are signed here, because libcurl's
 * own Signature Version 4 treats paths and queries differently from one release to the next. */
#include "net/service.h"

#include "base/encoding.h"
#include "base/system/environment.h"
#include "base/text.h"
#include "base/time.h"
#include "net/token.h"
#include "net/url.h"
#include "net/xml.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <time.h>

#define HASH_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

struct s3 {
    struct service service;
    const char *bucket, *endpoint; /* NULL for AWS's own */
    char region[64];
    char key_id[256], secret[256], session[16384];
    struct token_exchange exchange;
};

#define KEEP(field, text) keep(field, sizeof(field), text)
static bool keep(char *field, size_t size, const char *text)
{
    return text && !strpbrk(text, "\r\n") && (size_t)snprintf(field, size, "%s", text) < size;
}

static bool read_grant(struct service *service, const struct buffer *answer, struct arena *arena,
                       struct grant *grant)
{
    struct s3 *s3 = (struct s3 *)service;
    GUARD(xmlFreeDoc) xmlDoc *document = xml_parse(buffer_text(answer), answer->size);
    const xmlNode *keys = xml_child(
        xml_child(xml_root(document, "AssumeRoleWithWebIdentityResponse"), "AssumeRoleWithWebIdentityResult"),
        "Credentials");
    int64_t end;
    if (time_parse(xml_text(arena, keys, "Expiration") ?: "", &end, NULL))
        grant->lifetime = MAX(end - time_now(), SECOND);
    grant->code = xml_text(arena, xml_child(xml_root(document, "ErrorResponse"), "Error"), "Code");
    return KEEP(s3->key_id, xml_text(arena, keys, "AccessKeyId")) &&
           KEEP(s3->secret, xml_text(arena, keys, "SecretAccessKey")) &&
           KEEP(s3->session, xml_text(arena, keys, "SessionToken"));
}

static const char *address_of(const struct s3 *s3, struct call *call)
{
    struct arena *arena = &call->arena;
    const char *key = url_encode(arena, call->key ?: "", "/");
    const char *domain = text_starts_with(s3->region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    /* A bucket with a dot in its name does not fit AWS's wildcard certificate. */
    if (!s3->endpoint && !strchr(s3->bucket, '.'))
        return arena_format(arena, "https://%s.s3.%s.%s/%s", s3->bucket, s3->region, domain, key);
    return arena_format(arena, "%s/%s%s%s",
                        s3->endpoint ?: arena_format(arena, "https://s3.%s.%s", s3->region, domain),
                        s3->bucket, call->key ? "/" : "", key);
}

/* Chains the secret through each part of the scope, then through the text. */
static const char *signature_of(const struct s3 *s3, struct arena *arena, const char *day, const char *text)
{
    const char *secret = arena_format(arena, "AWS4%s", s3->secret);
    const char *const steps[] = {s3->region, "s3", "aws4_request", text};
    uint8_t key[SHA256_DIGEST_LENGTH], next[sizeof key];
    HMAC(EVP_sha256(), secret, (int)strlen(secret), (const uint8_t *)day, strlen(day), key, NULL);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        HMAC(EVP_sha256(), key, sizeof key, (const uint8_t *)steps[i], strlen(steps[i]), next, NULL);
        memcpy(key, next, sizeof key);
    }
    return hex_encode(key, sizeof key, arena_allocate(arena, 2 * sizeof key + 1, 1));
}

static void sign(const struct s3 *s3, struct call *call, const char *address)
{
    struct arena *arena = &call->arena;
    char date[20], hash[SHA256_TEXT_SIZE];
    strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    const char *origin = url_origin(arena, address), *day = arena_copy_span(arena, date, 8);
    const char *const headers[][2] = {{"host", strstr(origin, "://") + 3},
                                      {"x-amz-content-sha256", HASH_OF_NOTHING},
                                      {"x-amz-date", date},
                                      {"x-amz-security-token", s3->session}};
    const char *lines = "", *names = "";
    for (size_t i = 0; i < COUNT_OF(headers) && *headers[i][1]; i++) {
        *vector_add(&call->headers) = arena_format(arena, "%s: %s", headers[i][0], headers[i][1]);
        lines = arena_format(arena, "%s%s:%s\n", lines, headers[i][0], headers[i][1]);
        names = arena_format(arena, "%s%s%s", names, i ? ";" : "", headers[i][0]);
    }
    const char *request = arena_format(arena, "GET\n%s\n%s\n%s\n%s\n" HASH_OF_NOTHING,
                                       address + strlen(origin), call->query ?: "", lines, names);
    sha256_hex(request, strlen(request), hash);
    const char *scope = arena_format(arena, "%s/%s/s3/aws4_request", day, s3->region);
    const char *text = arena_format(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", date, scope, hash);
    *vector_add(&call->headers) = arena_format(
        arena, "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s", s3->key_id,
        scope, names, signature_of(s3, arena, day, text));
}

static bool prepare(struct service *service, struct call *call, struct error *error)
{
    struct s3 *s3 = (struct s3 *)service;
    if (s3->exchange.file && !token_renew(&s3->exchange, service, error))
        return false;
    const char *address = address_of(s3, call);
    call->url = call->query ? arena_format(&call->arena, "%s?%s", address, call->query) : address;
    call->credentials = s3->exchange.number;
    if (*s3->key_id)
        sign(s3, call, address);
    return true;
}

static bool is_region(const char *text)
{
    return text_is_made_of(text, ASCII_LETTERS DECIMAL_DIGITS "-_");
}

static bool recover(struct service *service, const struct refusal *refusal)
{
    static const char *const STALE[] = {"ExpiredToken",         "InvalidToken",       "InvalidTokenId",
                                        "TokenRefreshRequired", "InvalidAccessKeyId", NULL};
    struct s3 *s3 = (struct s3 *)service;
    if (s3->exchange.file && text_among(refusal->code, STALE)) {
        token_revoke(&s3->exchange, refusal->credentials);
        return true;
    }
    bool misdirected = refusal->status / 100 == 3 || !strcmp(refusal->code, "AuthorizationHeaderMalformed");
    return misdirected && is_region(refusal->region) && KEEP(s3->region, refusal->region);
}

static const char *list_query(struct arena *arena, const char *prefix, const char *marker)
{
    return arena_format(arena, "%s%s%sencoding-type=url&list-type=2&prefix=%s",
                        marker ? "continuation-token=" : "", url_encode(arena, marker ?: "", ""),
                        marker ? "&" : "", url_encode(arena, prefix, ""));
}

static const char *decode_key(struct arena *arena, const char *key)
{
    char *spaced = arena_copy(arena, key);
    for (char *plus = spaced; (plus = strchr(plus, '+'));)
        *plus = ' ';
    return url_decode(arena, spaced, strlen(spaced));
}

bool s3_read_page(const char *bytes, size_t size, struct listing_page *page)
{
    GUARD(xmlFreeDoc) xmlDoc *document = xml_parse(bytes, size);
    const xmlNode *root = xml_root(document, "ListBucketResult");
    struct arena *arena = &page->arena;
    bool encoded = text_equal(xml_text(arena, root, "EncodingType"), "url");
    for (const xmlNode *item = xml_child(root, "Contents"); item; item = xml_next(item)) {
        const char *key = xml_text(arena, item, "Key");
        int64_t length, time;
        if (!key || !text_to_integer(xml_text(arena, item, "Size") ?: "", &length) || length < 0)
            return false;
        bool dated = time_parse(xml_text(arena, item, "LastModified") ?: "", &time, NULL);
        *vector_add(&page->objects) =
            (struct object){encoded ? decode_key(arena, key) : key, xml_text(arena, item, "ETag"), length,
                            dated ? known(time) : (struct maybe){0}};
    }
    if (!text_equal(xml_text(arena, root, "IsTruncated"), "true"))
        return root != NULL;
    return (page->next = xml_text(arena, root, "NextContinuationToken")) != NULL;
}

static bool use_web_identity(struct s3 *s3, struct error *error)
{
    struct arena *arena = &s3->service.arena;
    const char *role = setting(arena, "AWS_ROLE_ARN", NULL);
    if (!role)
        return failure(error, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
    s3->exchange.url = setting(arena, "AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL", NULL)
                           ?: arena_format(arena, "https://sts.%s.amazonaws.com%s/", s3->region,
                                           text_starts_with(s3->region, "cn-") ? ".cn" : "");
    if (!is_web_url(s3->exchange.url))
        return failure(error, "AWS_ENDPOINT_URL_STS must start with http:// or https://");
    s3->exchange.form = arena_format(
        arena,
        "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=%s&RoleSessionName=%s&WebIdentityToken=",
        url_encode(arena, role, ""),
        url_encode(arena, setting(arena, "AWS_ROLE_SESSION_NAME", NULL) ?: "epicore", ""));
    return true;
}

static bool configure(struct s3 *s3, struct error *error)
{
    struct arena *arena = &s3->service.arena;
    const char *region = setting(arena, "AWS_REGION", "AWS_DEFAULT_REGION", NULL) ?: "us-east-1";
    if (!is_region(region) || !KEEP(s3->region, region))
        return failure(error, "AWS_REGION is not the name of a region");
    const char *endpoint = setting(arena, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", NULL);
    if (endpoint && !is_web_url(endpoint))
        return failure(error, "AWS_ENDPOINT_URL must start with http:// or https://");
    s3->endpoint = endpoint ? url_without_final_slash(arena, endpoint) : NULL;

    const char *key_id = setting(arena, "AWS_ACCESS_KEY_ID", NULL);
    if (!key_id) {
        s3->exchange.file = setting(arena, "AWS_WEB_IDENTITY_TOKEN_FILE", NULL);
        return !s3->exchange.file || use_web_identity(s3, error);
    }
    return (KEEP(s3->key_id, key_id) && KEEP(s3->secret, setting(arena, "AWS_SECRET_ACCESS_KEY", NULL)) &&
            KEEP(s3->session, setting(arena, "AWS_SESSION_TOKEN", NULL) ?: "")) ||
           failure(error, "AWS_ACCESS_KEY_ID needs AWS_SECRET_ACCESS_KEY, and each must be one short line");
}

struct service *s3_service(const char *bucket, struct error *error)
{
    struct s3 *s3 = NEW(struct s3);
    struct service *service = &s3->service;
    *service = (struct service){
        .credentials_advice =
            "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN, or the web "
            "identity; it needs s3:GetObject and s3:ListBucket",
        .prepare = prepare,
        .recover = recover,
        .list_query = list_query,
        .read_page = s3_read_page,
    };
    s3->exchange =
        (struct token_exchange){.issuer = "STS", .advice = "check AWS_ROLE_ARN", .read_grant = read_grant};
    service->authorities = setting(&service->arena, "AWS_CA_BUNDLE", NULL);
    service->name = arena_format(&service->arena, "s3://%s/", bucket);
    s3->bucket = url_encode(&service->arena, bucket, "");
    if (configure(s3, error))
        return service;
    service_free(service);
    return NULL;
}
