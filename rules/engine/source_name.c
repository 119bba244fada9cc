#include "rules/engine/source_name.h"

#include "base/text.h"
#include "record/plain_name.h"

#include <ctype.h>

/* The end of the scope that starts at `at`: the next "::" outside all brackets, or the end of the name. */
static const char *scope_end(const char *at)
{
    if (text_starts_with(at, "operator") && !isalnum((unsigned char)at[8]) && at[8] != '_') {
        at += strlen("operator");
        /* A conversion's type may have scopes of its own. */
        if (*at == ' ' && !strchr(at, '('))
            return at + strlen(at);
        at += strspn(at, "<>=-");
    }
    for (int depth = 0; *at && (depth > 0 || !text_starts_with(at, "::")); at++) {
        if (strchr("({[<", *at))
            depth++;
        else if (strchr(")}]", *at) || (*at == '>' && depth && at[-1] != '-'))
            depth--;
    }
    return at;
}

/* As GCC, Clang, Rust and LLVM's demangler spell one. */
static bool is_closure(const char *scope)
{
    static const char *const STARTS[] = {"{lambda",  "<lambda",   "'lambda", "(lambda",      "$_",
                                         "{closure", "{{closure", "{async_", "{default arg", "{coroutine"};
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (text_starts_with(scope, STARTS[i]))
            return true;
    return false;
}

static bool is_numbered(const char *scope, const char *prefix)
{
    return text_starts_with(scope, prefix) && text_is_made_of(scope + strlen(prefix), DECIMAL_DIGITS "_");
}

/* `outer` is the name so far. A user's own "v2" is an ordinary namespace, so that one counts only in fmt. */
static bool is_inline_namespace(const char *outer, const char *scope)
{
    if (text_starts_with(outer, "std"))
        return is_numbered(scope, "__") || is_numbered(scope, "__cxx") || is_numbered(scope, "__ndk") ||
               is_numbered(scope, "_V");
    if (!strcmp(outer, "absl"))
        return is_numbered(scope, "lts_") || is_numbered(scope, "debian");
    if (!strcmp(outer, "fmt"))
        return is_numbered(scope, "v");
    return !strcmp(outer, "nlohmann") && text_starts_with(scope, "json_abi");
}

/* A function that encloses another is spelled with its parameters: "f(int) const". */
static void cut_parameters(char *scope)
{
    size_t skipped = text_starts_with(scope, "operator()") ? strlen("operator()") : 1;
    char *parameters = isalpha((unsigned char)*scope) || *scope == '_' || *scope == '~'
                           ? strchr(scope + skipped, '(')
                           : NULL;
    if (parameters)
        *parameters = '\0';
}

static const char *without_closures(struct arena *arena, const char *function)
{
    char *name = arena_allocate(arena, strlen(function) + sizeof "{lambda}", 1), *end = name;
    for (const char *at = function; *at;) {
        const char *past = scope_end(at);
        char *scope = arena_copy_span(arena, at, (size_t)(past - at));
        if (is_closure(scope))
            return *name ? name : "{lambda}";
        if (*past)
            cut_parameters(scope);
        if (!is_inline_namespace(name, scope))
            end = stpcpy(at == function ? end : stpcpy(end, "::"), scope);
        at = *past ? past + strlen("::") : past;
    }
    return *name ? name : function;
}

/* Go and OpenMP number the closures of a function: "main.serve.func1.2", "solve._omp_fn.0". */
static const char *without_numbered_closure(struct arena *arena, const char *name)
{
    static const char *const MARKS[] = {".func", ".gowrap", ".deferwrap", "-range", "._omp_fn."};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        /* In Go, what follows the package's own dot is a function's name. */
        const char *from = strchr(path_base_name(name), '.');
        const char *mark = from ? strstr(from + (MARKS[i][1] != '_'), MARKS[i]) : NULL;
        if (mark && mark > name && isdigit((unsigned char)mark[strlen(MARKS[i])]))
            length = MIN(length, (size_t)(mark - name));
    }
    return name[length] ? arena_copy_span(arena, name, length) : name;
}

const char *source_name(struct arena *arena, const char *function)
{
    const char *name = plain_name(arena, function), *thunk = strstr(name, "thunk to ");
    if (thunk && thunk[strlen("thunk to ")])
        name = thunk + strlen("thunk to ");
    return strstr(name, "::") ? without_closures(arena, name) : without_numbered_closure(arena, name);
}

/* Back from inside a qualified name to its start, over the brackets of its scopes. */
static const char *start_of_name(const char *text, const char *at)
{
    for (int depth = 0; at > text && (depth || !strchr("<(, ", at[-1])); at--)
        depth += !!strchr(">)", at[-1]) - !!strchr("<(", at[-1]);
    return at;
}

const char *whole_name_in(struct arena *arena, const char *function, const char *name)
{
    enum { MOST_LAMBDAS = 8 };
    const char *ending = arena_format(arena, "::%s", name), *lambda = function;
    for (int tries = 0; tries < MOST_LAMBDAS && (lambda = strstr(lambda, "::{lambda(")); tries++, lambda++) {
        const char *parameters_end = memrchr(function, ')', (size_t)(lambda - function));
        const char *whole =
            source_name(arena, start_of_name(function, parameters_end ? parameters_end + 1 : lambda));
        if (text_ends_with(whole, ending))
            return whole;
    }
    const char *own = source_name(arena, function);
    return text_ends_with(own, ending) ? own : NULL;
}
