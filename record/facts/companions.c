#include "record/facts/companions.h"

#include "base/encoding.h"
#include "base/text.h"
#include "record/facts/spellings.h"
#include "record/json.h"

static const char *const ABRT_FILES[] = {"time", "hostname", "kernel", NULL};

/* The length of the path without a compressor's suffix. */
static int stem_length(const char *path)
{
    static const char *const SUFFIXES[] = {".zst", ".zstd", ".lz4", ".xz", ".gz", ".bz2", NULL};
    const char *dot = strrchr(path, '.');
    return (int)(dot && text_among(dot, SUFFIXES) ? (size_t)(dot - path) : strlen(path));
}

void companion_paths(struct arena *arena, const char *path, text_list *paths)
{
    const char *stem = arena_copy_span(arena, path, stem_length(path));
    const char *name = path_base_name(stem);
    if (!strcmp(name, "coredump"))
        for (const char *const *file = ABRT_FILES; *file; file++)
            *vector_add(paths) = arena_format(arena, "%.*s%s", (int)(name - stem), stem, *file);
    if (text_ends_with(stem, ".core")) {
        int length = (int)(strlen(stem) - strlen(".core"));
        *vector_add(paths) = arena_format(arena, "%.*s-dump-info.json", length, stem);
        *vector_add(paths) = arena_format(arena, "%.*s-pod-info.json", length, stem);
    }
    if (strcmp(stem, path))
        *vector_add(paths) = arena_format(arena, "%s.json", stem);
    *vector_add(paths) = arena_format(arena, "%s.json", path);
}

bool companion_possible(const char *path)
{
    return text_ends_with(path, ".json") || text_among(path_base_name(path), ABRT_FILES);
}

/* core-dump-handler does not escape its values, so an odd program name makes the file invalid JSON. */
static const char *unescaped_value(struct arena *arena, const char *text, const char *key)
{
    const char *at = strstr(text, arena_format(arena, "\"%s\"", key));
    if (!at)
        return NULL;
    at += strlen(key) + 2;
    at += strspn(at, ": \t\r\n");
    return *at == '"' ? arena_copy_span(arena, at + 1, strcspn(at + 1, "\"")) : NULL;
}

static void read_dump_info(struct facts *facts, const char *text)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *node = unescaped_value(&arena, text, "node_hostname");
    facts_offer(facts, ORIGIN_METADATA, "time", unescaped_value(&arena, text, "timestamp"));
    facts_offer(facts, ORIGIN_METADATA, "pod", unescaped_value(&arena, text, "hostname"));
    if (!text_equal(node, "unknown"))
        facts_offer(facts, ORIGIN_METADATA, "host", node);
}

static void read_pod_info(struct facts *facts, const char *text, size_t size)
{
    GUARD(json_decref) json_t *pod = json_loadb(text, size, 0, NULL);
    const json_t *metadata = json_object_get(pod, "metadata");
    facts_offer(facts, ORIGIN_METADATA, "pod", json_member_text(metadata, "name"));
    facts_offer(facts, ORIGIN_METADATA, "namespace", json_member_text(metadata, "namespace"));
}

typedef bool fact_adder(struct facts *facts, enum origin origin, const char *key, const char *value,
                        struct error *error);

static bool add_scalar(struct facts *facts, fact_adder *add, const char *key, const json_t *value,
                       struct error *error)
{
    if (json_is_null(value))
        return true;
    const char *text = json_scalar_text(&facts->arena, value);
    if (!text)
        return failure(error, "\"%s\" must be text or a number", key);
    return add(facts, ORIGIN_SIDECAR, key, text, error) || failure_within(error, "\"%s\"", key);
}

static bool add_labels(struct facts *facts, json_t *labels, struct error *error)
{
    if (!json_is_object(labels) && !json_is_null(labels))
        return failure(error, "\"labels\" must be an object");
    bool sound = true;
    FOR_EACH_KEY (key, value, labels)
        sound &= add_scalar(facts, facts_add, key, value, error);
    return sound;
}

/* As in a table, the keys of nested objects are joined with dots, and lists are left out. */
static bool add_other(struct facts *facts, const char *key, json_t *value, struct error *error)
{
    static const char *const OF_VARIABLES[] = {"env", "environment", NULL};
    bool holds_variables = json_is_object(value) && key_among(strrchr(key, '.') ?: key, OF_VARIABLES);
    if (json_is_array(value) || holds_variables || key_suggests_secrets(key))
        return true;
    if (!json_is_object(value) || strlen(key) > FACT_MOST_KEY)
        return add_scalar(facts, facts_add_spelled, key, value, error);
    bool sound = true;
    FOR_EACH_KEY (inner, member, value)
        sound &= add_other(facts, arena_format(&facts->arena, "%s.%s", key, inner), member, error);
    return sound;
}

/* A record may serve as a sidecar, and `capture` adds a sample to its own. Neither is a label. */
static bool add_members(struct facts *facts, json_t *sidecar, struct error *error)
{
    bool is_record = json_object_get(sidecar, "format") && json_object_get(sidecar, "frames");
    bool sound = true;
    FOR_EACH_KEY (key, value, sidecar)
        if (key_is(key, "labels"))
            sound &= add_labels(facts, value, error);
    FOR_EACH_KEY (key, value, sidecar) {
        if (fact_is_field(key))
            sound &= add_scalar(facts, facts_add_spelled, key, value, error);
        else if (!is_record && !key_is(key, "labels") && !(key_is(key, "sample") && json_is_object(value)))
            sound &= add_other(facts, key, value, error);
    }
    return sound;
}

static bool read_sidecar(struct facts *facts, const char *text, size_t size, struct error *error)
{
    GUARD(buffer_release) struct buffer plain = {.limit = size};
    size_t line;
    json_error_t fault;
    buffer_append(&plain, text, size);
    if (!text_decode(&plain, &line))
        return failure(error, "the sidecar is not JSON: line %zu is not UTF-8 text", line);
    GUARD(json_decref) json_t *sidecar = json_loadb(buffer_text(&plain), plain.size, 0, &fault);
    if (!sidecar)
        return failure(error, "the sidecar is not JSON: line %d: %s", fault.line, fault.text);
    if (!json_is_object(sidecar))
        return failure(error, "the sidecar must be a JSON object");
    GUARD(facts_release) struct facts found = {0};
    bool sound = add_members(&found, sidecar, error);
    facts_append(facts, &found);
    return sound;
}

bool companion_read(struct facts *facts, const char *path, const char *text, size_t size, struct error *error)
{
    const char *name = path_base_name(path);
    if (text_ends_with(name, "-dump-info.json"))
        read_dump_info(facts, text);
    else if (text_ends_with(name, "-pod-info.json"))
        read_pod_info(facts, text, size);
    else if (!strcmp(name, "hostname"))
        facts_offer_hostname(facts, ORIGIN_METADATA, text);
    else if (text_among(name, ABRT_FILES))
        facts_offer(facts, ORIGIN_METADATA, name, text);
    else
        return read_sidecar(facts, text, size, error);
    return true;
}
