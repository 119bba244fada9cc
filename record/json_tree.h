/* JSON that is only read, parsed by yajl into a tree in an arena. For a record this is about five times as
 * fast as jansson. It is as strict: text must be UTF-8 without NUL, and a number must fit its type. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { TREE_MOST_DEPTH = 2048 };

enum node_type { NODE_NULL, NODE_FLAG, NODE_INTEGER, NODE_REAL, NODE_TEXT, NODE_LIST, NODE_OBJECT };

struct json_node {
    enum node_type type;
    uint32_t key_size;
    const char *key;        /* NULL unless it is an object's member */
    struct json_node *next; /* in the same list or object */
    size_t size;            /* bytes of a text, or entries of a list or an object */
    union {
        int64_t integer; /* also 0 or 1 for a flag */
        double real;
        const char *text;
        struct json_node *first;
    };
};

/* A list or an object. The tree does not refer to `text`. */
struct json_node *json_tree_parse(struct arena *arena, const char *text, size_t size, struct error *error);

/* The rest take NULL, and a node of any type. */

static inline bool node_is(const struct json_node *node, enum node_type type)
{
    return (node ? node->type : NODE_NULL) == type;
}

static inline struct json_node *node_first(const struct json_node *node)
{
    return node_is(node, NODE_LIST) || node_is(node, NODE_OBJECT) ? node->first : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `entry` is a name
#define FOR_EACH_NODE(entry, node) \
    for (struct json_node *entry = node_first(node); entry; entry = entry->next)
// NOLINTEND(bugprone-macro-parentheses)

/* NULL unless it is a text. */
static inline const char *node_text(const struct json_node *node)
{
    return node_is(node, NODE_TEXT) ? node->text : NULL;
}

/* The last member with that key, or NULL. */
struct json_node *node_member(const struct json_node *object, const char *key);
