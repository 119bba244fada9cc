#include "net/reply.h"

#include "base/text.h"
#include "base/time.h"
#include "net/xml.h"
#include "record/facts/collectors.h"

#include <curl/curl.h>

static bool differ(struct maybe a, struct maybe b)
{
    return a.known && b.known && a.value != b.value;
}

bool versions_conflict(const struct version *a, const struct version *b)
{
    if (*a->etag && *b->etag)
        return strcmp(a->etag, b->etag) || differ(a->size, b->size);
    return differ(a->size, b->size) || differ(a->modified, b->modified);
}

bool is_error_code(const char *text)
{
    return text_is_made_of(text, ASCII_LETTERS "_") && strlen(text) < ERROR_CODE_SIZE;
}

struct maybe http_date(const char *text)
{
    time_t seconds = text ? curl_getdate(text, NULL) : -1;
    return seconds > 0 && seconds < UINT32_MAX ? known(seconds * SECOND) : (struct maybe){0};
}

static struct maybe count_in(const char *text)
{
    int64_t value;
    return text && text_to_integer(text, &value) && value >= 0 ? known(value) : (struct maybe){0};
}

/* "bytes 0-99/1000"; a star stands for a part that does not apply. */
static void read_content_range(struct reply *reply, char *value)
{
    strsep(&value, " =");
    char *span = strsep(&value, "/");
    reply->range_start = count_in(strsep(&span, "-"));
    reply->version.size = count_in(value);
}

/* Seconds, or the date at which it ends. */
static int64_t pause_in(const char *text)
{
    struct maybe seconds = count_in(text), end = http_date(text);
    if (seconds.known)
        return MIN(seconds.value, HOUR / SECOND) * SECOND;
    int64_t left = end.known ? end.value - time_now() : 0;
    return MAX(0, MIN(left, HOUR));
}

static void read_field(struct reply *reply, const char *name, char *value)
{
    if (!strcmp(name, "etag") && strlen(value) < sizeof reply->version.etag)
        snprintf(reply->version.etag, sizeof reply->version.etag, "%s", value);
    else if (!strcmp(name, "last-modified"))
        reply->version.modified = http_date(value);
    else if (!strcmp(name, "content-length"))
        reply->length = count_in(value);
    else if (!strcmp(name, "content-range"))
        read_content_range(reply, value);
    else if (!strcmp(name, "retry-after"))
        reply->retry_after = pause_in(value);
    else if (!strcmp(name, "x-ms-error-code") && is_error_code(value))
        snprintf(reply->code, sizeof reply->code, "%s", value);
    else if (!strcmp(name, "x-amz-bucket-region"))
        snprintf(reply->region, sizeof reply->region, "%s", value);
    else if (text_starts_with(name, "x-ms-meta-") || text_starts_with(name, "x-amz-meta-") ||
             text_starts_with(name, "x-goog-meta-"))
        facts_from_metadata(&reply->metadata, strstr(name, "-meta-") + strlen("-meta-"), value);
}

void reply_read_header(struct reply *reply, const char *bytes, size_t size)
{
    char line[8192];
    snprintf(line, sizeof line, "%.*s", (int)MIN(size, sizeof line), bytes);
    char *value = line;
    if (text_starts_with(line, "HTTP/")) {
        reply_release(reply);
        *reply = (struct reply){.status = strtol(line + strcspn(line, " "), NULL, 10)};
        return;
    }
    const char *name = text_lower(strsep(&value, ":"));
    if (value)
        read_field(reply, name, text_trim(value));
}

void reply_read_error(struct reply *reply, const char *bytes, size_t size)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(xmlFreeDoc) xmlDoc *document = size ? xml_parse(bytes, size) : NULL;
    const char *code = xml_text(&arena, xml_root(document, "Error"), "Code");
    const char *region = xml_text(&arena, xml_root(document, "Error"), "Region");
    if (is_error_code(code))
        snprintf(reply->code, sizeof reply->code, "%s", code);
    if (region)
        snprintf(reply->region, sizeof reply->region, "%s", region);
    /* A region that must be opted into may be named in the message alone. */
    const char *message = xml_text(&arena, xml_root(document, "Error"), "Message");
    if (!*reply->region && message && text_equal(code, "IllegalLocationConstraintException") &&
        strstr(message, " location constraint") && !strstr(message, "unspecified"))
        sscanf(message, "The %63[a-z0-9-]", reply->region);
}

void reply_release(struct reply *reply)
{
    facts_release(&reply->metadata);
}

struct refusal_kind {
    enum fault fault;
    const char *words;
};

static struct refusal_kind judge(const struct reply *reply)
{
    static const char *const ARCHIVED[] = {"BlobArchived", "BlobBeingRehydrated", "InvalidObjectState", NULL};
    long status = reply->status;
    if (text_among(reply->code, ARCHIVED))
        return (struct refusal_kind){FAULT_OTHER, "archived, and unreadable until it is restored"};
    if (status == 404 || status == 410)
        return (struct refusal_kind){FAULT_MISSING, "not found"};
    if (status == 412)
        return (struct refusal_kind){FAULT_CHANGED, "it changed while it was being read"};
    if (status == 401 || status == 403 || !strcmp(reply->code, "ExpiredToken"))
        return (struct refusal_kind){FAULT_DENIED, "access denied"};
    if (status == 408 || status == 429 || (status >= 500 && status != 501) ||
        !strcmp(reply->code, "RequestTimeout"))
        return (struct refusal_kind){FAULT_TRANSIENT, "the server is busy or failing"};
    return (struct refusal_kind){FAULT_OTHER, "the server refused the request"};
}

enum fault reply_explain(const struct reply *reply, const struct service *service, struct error *error)
{
    struct refusal_kind kind = judge(reply);
    struct error advice = {""};
    if (kind.fault == FAULT_DENIED && service && service->advise)
        service->advise(service, &advice);
    error_set(error, "%s (HTTP %ld%s%s)%s%s", kind.words, reply->status, *reply->code ? " " : "", reply->code,
              *advice.message ? "; " : "", advice.message);
    return kind.fault;
}
