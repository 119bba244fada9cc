#include "record/json_tree.h"

#include "base/text.h"
#include "base/vector.h"

#include <math.h>
#include <yajl/yajl_parse.h>

#define SPACES " \t\r\n"
enum { NODES_AT_ONCE = 8, SHOWN_BYTES = 20 };

struct open_node {
    struct json_node *node;
    struct json_node **end; /* where its next entry is linked */
};

struct tree_builder {
    struct arena *arena;
    char *source; /* a copy in the arena */
    size_t size;
    struct open_node current;
    VECTOR(struct open_node) outer;
    struct json_node *spare;
    size_t spare_count;
    const char *key;
    size_t key_size;
    const char *refusal; /* why a callback stopped the parser; NULL if it was at the end */
};

static struct json_node *add_node(struct tree_builder *builder, enum node_type type)
{
    if (!builder->spare_count) {
        builder->spare_count = NODES_AT_ONCE;
        builder->spare = arena_allocate(builder->arena, NODES_AT_ONCE, sizeof *builder->spare);
    }
    struct json_node *node = builder->spare++;
    builder->spare_count--;
    node->type = type;
    node->key_size = (uint32_t)builder->key_size;
    node->key = TAKE(builder->key);
    *builder->current.end = node;
    builder->current.end = &node->next;
    builder->current.node->size++;
    return node;
}

/* A string without escapes stays in the source, where a NUL takes the place of its closing quote. */
static const char *keep_string(struct tree_builder *builder, const unsigned char *bytes, size_t size)
{
    size_t offset = (uintptr_t)bytes - (uintptr_t)builder->source;
    if (offset >= builder->size)
        return arena_copy_span(builder->arena, bytes, size);
    builder->source[offset + size] = '\0';
    return builder->source + offset;
}

static int refuse(struct tree_builder *builder, const char *reason)
{
    builder->refusal = reason;
    return false;
}

static int on_null(void *builder)
{
    add_node(builder, NODE_NULL);
    return true;
}

static int on_flag(void *builder, int value)
{
    add_node(builder, NODE_FLAG)->integer = value != 0;
    return true;
}

static int on_number(void *context, const char *digits, size_t size)
{
    struct tree_builder *builder = context;
    const char *text = arena_copy_span(builder->arena, digits, size);
    struct json_node *node = add_node(builder, NODE_INTEGER);
    if (text_to_integer(text, &node->integer))
        return true;
    if (!strpbrk(text, ".eE"))
        return refuse(builder, "too big integer");
    node->type = NODE_REAL;
    node->real = strtod(text, NULL);
    return isfinite(node->real) || refuse(builder, "too big number");
}

static int on_text(void *builder, const unsigned char *bytes, size_t size)
{
    struct json_node *node = add_node(builder, NODE_TEXT);
    node->text = keep_string(builder, bytes, size);
    node->size = size;
    return true;
}

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
    struct tree_builder *builder = context;
    builder->key = keep_string(builder, bytes, size);
    builder->key_size = size;
    return true;
}

static int open_node(struct tree_builder *builder, enum node_type type)
{
    if (builder->outer.count == TREE_MOST_DEPTH)
        return refuse(builder, "nested too deeply");
    struct json_node *node = add_node(builder, type);
    *vector_add(&builder->outer) = builder->current;
    builder->current = (struct open_node){node, &node->first};
    return true;
}

static int on_object(void *builder)
{
    return open_node(builder, NODE_OBJECT);
}

static int on_list(void *builder)
{
    return open_node(builder, NODE_LIST);
}

/* It stops the parser after the outermost one, since yajl would overlook an unfinished string behind it. */
static int on_end(void *context)
{
    struct tree_builder *builder = context;
    builder->current = builder->outer.items[--builder->outer.count];
    return builder->outer.count > 0;
}

static const yajl_callbacks CALLBACKS = {
    .yajl_null = on_null,
    .yajl_boolean = on_flag,
    .yajl_number = on_number,
    .yajl_string = on_text,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_list,
    .yajl_end_array = on_end,
};

/* Shows the text that leads up to `end`. */
static bool fail_near(const char *text, size_t end, const char *reason, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    size_t shown = MIN(end, SHOWN_BYTES);
    char *near = utf8_copy(&arena, text + end - shown, shown);
    for (char *at = near; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    return failure(error, "not valid JSON: %s near '%s'", reason, text_trim(near));
}

/* yajl's own words look like "parse error: invalid object key\n", some with a full stop. */
static bool fail_as_parser(yajl_handle parser, const char *text, size_t end, struct error *error)
{
    GUARD(free) char *message = (char *)yajl_get_error(parser, false, NULL, 0);
    char *reason = text_trim(strchr(message, ':') + 1);
    if (text_ends_with(reason, "."))
        reason[strlen(reason) - 1] = '\0';
    return fail_near(text, end, reason, error);
}

/* The UTF-16 unit of an escape such as \u00e9, or -1 for any other text. */
static long escaped_unit(const char *at)
{
    char digits[5] = {0};
    if (!text_starts_with(at, "\\u"))
        return -1;
    memcpy(digits, at + 2, strnlen(at + 2, 4));
    return strspn(digits, HEX_DIGITS "ABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

/* yajl lets through what no record may hold: NUL, half of a surrogate pair, and overlong UTF-8. */
static bool check_characters(const char *text, size_t size, struct error *error)
{
    enum { ESCAPE_BYTES = 6, HALF_MASK = 0xfc00, FIRST_HALF = 0xd800, SECOND_HALF = 0xdc00 };
    const char *bad = utf8_fault(text, size);
    if (bad)
        return fail_near(text, (size_t)(bad - text) + 1, "a byte that is not UTF-8", error);
    for (const char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
        long unit = escaped_unit(at), half = unit & HALF_MASK;
        if (half == FIRST_HALF && (escaped_unit(at + ESCAPE_BYTES) & HALF_MASK) == SECOND_HALF)
            at += ESCAPE_BYTES;
        else if (!unit || half == FIRST_HALF || half == SECOND_HALF)
            return fail_near(text, (size_t)(at - text) + ESCAPE_BYTES,
                             unit ? "half of a surrogate pair" : "\\u0000 is not allowed", error);
    }
    return true;
}

static bool build(struct tree_builder *builder, yajl_handle parser, const char *text, struct error *error)
{
    yajl_status status = yajl_parse(parser, (const unsigned char *)builder->source, builder->size);
    size_t end = MIN(yajl_get_bytes_consumed(parser), builder->size);
    if (status == yajl_status_error)
        return fail_as_parser(parser, text, end, error);
    if (status == yajl_status_ok)
        return fail_near(text, end, "the end comes too early", error);
    if (builder->refusal)
        return fail_near(text, end, builder->refusal, error);
    end += strspn(builder->source + end, SPACES);
    return end == builder->size || fail_near(text, end + 1, "something follows the end", error);
}

struct json_node *json_tree_parse(struct arena *arena, const char *text, size_t size, struct error *error)
{
    struct json_node whole = {NODE_LIST};
    struct tree_builder builder = {arena, arena_copy_span(arena, text, size), size, {&whole, &whole.first}};
    char first = builder.source[strspn(builder.source, SPACES)];
    if (first != '{' && first != '[') {
        error_set(error, "not valid JSON: '[' or '{' expected");
        return NULL;
    }
    yajl_handle parser = yajl_alloc(&CALLBACKS, NULL, &builder);
    bool is_valid = check_characters(builder.source, size, error) && build(&builder, parser, text, error);
    yajl_free(parser);
    vector_release(&builder.outer);
    return is_valid ? whole.first : NULL;
}

struct json_node *node_member(const struct json_node *object, const char *key)
{
    size_t size = strlen(key);
    struct json_node *found = NULL;
    FOR_EACH_NODE (member, object)
        if (member->key && member->key_size == size && !memcmp(member->key, key, size))
            found = member;
    return found;
}
