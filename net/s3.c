/* S3 and its compatibles. Requests are signed here, because libcurl's
 * own Signature Version 4 treats paths and queries differently from one release to the next. */
#include "net/service.h"

#include "base/encoding.h"
#include "base/system/environment.h"
#include "base/text.h"
#include "base/time.h"
#include "net/credentials/aws.h"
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
    struct aws_credentials keys;
};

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
    const char *secret = arena_format(arena, "AWS4%s", s3->keys.secret);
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
                                      {"x-amz-security-token", s3->keys.session}};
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
        arena, "Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s",
        s3->keys.key_id, scope, names, signature_of(s3, arena, day, text));
}

static bool prepare(struct service *service, struct call *call, struct error *error)
{
    struct s3 *s3 = (struct s3 *)service;
    if (!token_renew(&s3->keys.token, error))
        return false;
    const char *address = address_of(s3, call);
    call->url = call->query ? arena_format(&call->arena, "%s?%s", address, call->query) : address;
    call->credentials = s3->keys.token.number;
    if (*s3->keys.key_id)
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
    static const char *const ELSEWHERE[] = {"AuthorizationHeaderMalformed",
                                            "IllegalLocationConstraintException", NULL};
    struct s3 *s3 = (struct s3 *)service;
    if (text_among(refusal->code, STALE))
        return token_revoke(&s3->keys.token, refusal->credentials);
    bool misdirected = refusal->status / 100 == 3 || text_among(refusal->code, ELSEWHERE);
    return misdirected && is_region(refusal->region) && COPY_LINE(s3->region, refusal->region);
}

static void advise(const struct service *service, struct error *advice)
{
    aws_credentials_advise(&((const struct s3 *)service)->keys, advice);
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
            (struct listed_object){encoded ? decode_key(arena, key) : key, xml_text(arena, item, "ETag"),
                                   length, dated ? known(time) : (struct maybe){0}};
    }
    if (!text_equal(xml_text(arena, root, "IsTruncated"), "true"))
        return root != NULL;
    return (page->next = xml_text(arena, root, "NextContinuationToken")) != NULL;
}

static bool is_of_aws(struct arena *arena, const char *endpoint)
{
    const char *host = url_host(arena, endpoint);
    return text_ends_with(host, ".amazonaws.com") || text_ends_with(host, ".amazonaws.com.cn");
}

static bool configure(struct s3 *s3, struct error *error)
{
    struct arena *arena = &s3->service.arena;
    GUARD(aws_profile_release) struct aws_profile profile = {0};
    if (!aws_profile_load(&profile, arena, error))
        return false;
    const char *region =
        setting(arena, "AWS_REGION", NULL) ?: aws_setting(&profile, arena, "AWS_DEFAULT_REGION", "region");
    region = region ?: "us-east-1";
    if (!is_region(region) || !COPY_LINE(s3->region, region))
        return failure(error, "AWS_REGION is not the name of a region");
    const char *endpoint = setting(arena, "AWS_ENDPOINT_URL_S3", NULL)
                               ?: aws_setting(&profile, arena, "AWS_ENDPOINT_URL", "endpoint_url");
    if (endpoint && !is_web_url(endpoint))
        return failure(error, "AWS_ENDPOINT_URL must start with http:// or https://");
    s3->endpoint = endpoint ? url_without_final_slash(arena, endpoint) : NULL;
    s3->service.authorities = aws_setting(&profile, arena, "AWS_CA_BUNDLE", "ca_bundle");
    struct aws_context context = {&profile, region, s3->service.authorities,
                                  endpoint && !is_of_aws(arena, endpoint)};
    return aws_credentials_choose(&s3->keys, &context, arena, error);
}

struct service *s3_service(const char *bucket, struct error *error)
{
    struct s3 *s3 = NEW(struct s3);
    struct service *service = &s3->service;
    *service = (struct service){
        .prepare = prepare,
        .recover = recover,
        .advise = advise,
        .list_query = list_query,
        .read_page = s3_read_page,
    };
    service->name = arena_format(&service->arena, "s3://%s/", bucket);
    s3->bucket = url_encode(&service->arena, bucket, "");
    if (configure(s3, error))
        return service;
    service_free(service);
    return NULL;
}
