/* The text around cores: sidecars, collectors' files, names, path patterns, URLs, and servers' answers. */
#include "base/version.h"
#include "fuzz.h"

#include "net/reply.h"
#include "net/url.h"
#include "record/facts/collectors.h"
#include "record/facts/companions.h"
#include "record/facts/pattern.h"

static void as_facts(const uint8_t *data, size_t size)
{
    static const char *const COMPANIONS[] = {"core.json", "a-dump-info.json", "a-pod-info.json", "hostname",
                                             "time"};
    GUARD(facts_release) struct facts facts = {0};
    GUARD(vector_release) text_list paths = {0};
    GUARD(record_free) struct record *record = record_new();
    GUARD(free) char *text = must_allocate(size + 1, 1);
    struct error error;
    if (size)
        memcpy(text, data, size);
    for (size_t i = 0; i < COUNT_OF(COMPANIONS); i++)
        if (!companion_read(&facts, COMPANIONS[i], text, size, &error) && !*error.message)
            abort();

    /* The first line is a pattern or a key, and the rest a path or a value. */
    char *second = text;
    const char *first = strsep(&second, "\n"), *rest = second ?: "";
    companion_paths(&facts.arena, first, &paths);
    facts_from_name(&facts, first);
    facts_from_metadata(&facts, first, rest);
    if (pattern_check(first, &error))
        patterns_match(&(text_list){&first, 1}, rest, &facts);
    facts_apply(&facts, record);
}

static void read_page(bool (*read)(const char *, size_t, struct listing_page *), const char *format,
                      const char *text)
{
    GUARD(page_release) struct listing_page page = {0};
    const char *start = arena_copy_span(&page.arena, format, strcspn(format, "%"));
    const char *document = arena_format(&page.arena, "%s%s%s", start, text, strchr(format, '%') + 1);
    read(document, strlen(document), &page);
    FOR_EACH (object, &page.objects)
        if (!object->key)
            abort();
}

static void as_answer(const uint8_t *data, size_t size)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *text = arena_copy_span(&arena, data, size);
    read_page(s3_read_page, "%", text);
    read_page(
        s3_read_page,
        "<ListBucketResult><EncodingType>url</EncodingType><Contents><Size>1</Size><Key>%</Key></Contents>"
        "</ListBucketResult>",
        text);
    read_page(azure_read_page, "%", text);
    read_page(azure_read_page,
              "<EnumerationResults><Blobs><Blob><Name Encoded='true'>%</Name><Properties><Content-Length>1"
              "</Content-Length></Properties></Blob></Blobs></EnumerationResults>",
              text);

    struct reply reply = {0};
    for (const char *line = text; *line; line += MIN(strcspn(line, "\n") + 1, strlen(line)))
        reply_read_header(&reply, line, strcspn(line, "\n"));
    reply_read_error(&reply, text, size);
    reply_explain(&reply, &(struct service){0}, &(struct error){0});
    reply_release(&reply);

    const char *encoded = url_encode(&arena, text, "/");
    if (strcmp(url_decode(&arena, encoded, strlen(encoded)), text) ||
        strchr(url_without_secrets(&arena, text), '?'))
        abort();
}

/* A release candidate comes before its version. */
static void as_version(const uint8_t *data, size_t size)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *name = arena_copy_span(&arena, data, size);
    GUARD(free) char *key = version_key(name);
    GUARD(free) char *candidate = version_key(arena_format(&arena, "%s~rc1", name));
    if (key && strcmp(candidate, key) >= 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    as_facts(data, size);
    as_answer(data, size);
    as_version(data, size);
    return 0;
}
