#include "analyzer/symbols/demangle.h"

#include "base/buffer.h"
#include "base/text.h"
#include "record/plain_name.h"

#include <ctype.h>
#include <libiberty/demangle.h>

enum { LONGEST_NAME = 1024, LONGEST_SYMBOL = 1 << 16 };

/* Go's names have dots of their own, so only the known suffixes go. */
static void cut_clone_suffix(char *name)
{
    static const char *const CLONES[] = {"cold",  "isra",       "part",   "constprop", "lto_priv",   "llvm",
                                         "clone", "localalias", "__uniq", "__part",    "specialized"};
    for (char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; i < COUNT_OF(CLONES); i++) {
            if (!text_starts_with(dot + 1, CLONES[i]))
                continue;
            const char *rest = dot + 1 + strlen(CLONES[i]);
            if ((rest[0] == '.' && isdigit((unsigned char)rest[1])) ||
                (!*rest && (!strcmp(CLONES[i], "cold") || !strcmp(CLONES[i], "localalias")))) {
                *dot = '\0';
                return;
            }
        }
    if (text_ends_with(name, ".abi0"))
        name[strlen(name) - strlen(".abi0")] = '\0';
}

static void cut_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

/* Rust's newer mangling spells Type::method as <Type>::method. A trait's method has brackets in both. */
static void cut_inherent_brackets(char *name)
{
    char *at = name;
    for (int depth = 0; *name == '<' && *at && (depth != 1 || !text_starts_with(at, " as ")); at++) {
        depth += *at == '<' ? 1 : *at == '>' && at[-1] != '-' ? -1 : 0;
        if (!depth) {
            memmove(at, at + 1, strlen(at + 1) + 1);
            memmove(name, name + 1, strlen(name + 1) + 1);
            return;
        }
    }
}

static void collect(const char *piece, size_t size, void *out)
{
    buffer_append(out, piece, size);
}

static const char *demangle(struct arena *arena, const char *name, int options)
{
    GUARD(buffer_release) struct buffer out = {.limit = LONGEST_SYMBOL};
    /* Rust's older mangling is also valid C++, so Rust goes first. */
    if (!rust_demangle_callback(name, options, collect, &out)) {
        buffer_truncate(&out, 0);
        if (!cplus_demangle_v3_callback(name, options, collect, &out))
            buffer_truncate(&out, 0);
    }
    if (out.size) {
        cut_abi_tags(out.data);
        cut_inherent_brackets(out.data);
    }
    return *name ? name_within(arena, out.size ? out.data : name, LONGEST_NAME) : NULL;
}

const char *demangle_function(struct arena *arena, const char *symbol)
{
    GUARD(free) char *name = must_format("%.*s", (int)MIN(strcspn(symbol, "@"), LONGEST_SYMBOL), symbol);
    cut_clone_suffix(name);
    /* glibc calls its own functions through aliases. */
    return demangle(arena, name + (text_starts_with(name, "__GI_") ? strlen("__GI_") : 0), DMGL_ANSI);
}

const char *demangle_type(struct arena *arena, const char *mangled)
{
    /* GCC marks a type that is local to its file with a star. */
    return demangle(arena, mangled + (*mangled == '*'), DMGL_ANSI | DMGL_TYPES | DMGL_PARAMS);
}
