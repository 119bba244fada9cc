#include "rules/engine/frame_lists.h"

#include "base/text.h"
#include "rules/engine/python_frames.h"

#include <fnmatch.h>

#define MOST_REMEMBERED_BYTES (4 * MIB)

/* The role that a key such as "library-path" begins with, or zero. */
static enum frame_role role_of_key(const char *key)
{
    for (enum frame_role role = CODE_OWN; role <= CODE_ALLOCATOR; role++)
        if (text_starts_with(key, FRAME_ROLE_NAMES[role]) && key[strlen(FRAME_ROLE_NAMES[role])] == '-')
            return role;
    return CODE_UNJUDGED;
}

static bool set_signature_functions(struct frame_lists *lists, const char *text, struct error *error)
{
    int64_t count;
    if (!text_to_integer(text, &count) || count < 1 || count > MOST_SIGNATURE_FUNCTIONS)
        return failure(error, "signature-functions must be a number from 1 to %d, not '%.64s'",
                       MOST_SIGNATURE_FUNCTIONS, text);
    lists->signature_functions = (size_t)count;
    return true;
}

/* A bit for each byte of a text. Some bytes share one. */
static uint64_t bytes_in(const char *text)
{
    uint64_t bits = 0;
    for (; text && *text; text++)
        bits |= UINT64_C(1) << ((uint8_t)*text % 64);
    return bits;
}

static void add_pattern(struct frame_lists *lists, enum frame_role role, enum list_subject subject,
                        const char *glob)
{
    if (!*glob)
        return;
    const char *run = glob + strspn(glob, "*?");
    const char *literal = arena_copy_span(&lists->arena, run, strcspn(run, "*?[\\"));
    *vector_add(&lists->patterns) =
        (struct list_pattern){role, subject, glob, literal, bytes_in(literal), run == glob ? *literal : 0};
}

static void add_fatal_function(struct frame_lists *lists, const char *glob)
{
    add_pattern(lists, CODE_SKIPPED, LIST_FUNCTION, glob);
    if (*glob)
        lists->patterns.items[lists->patterns.count - 1].is_fatal = true;
}

/* A line is "KEY: VALUE", or else a glob for the skip list, which may hold colons itself. */
static bool add_line(struct frame_lists *lists, char *line, struct error *error)
{
    static const char *const SUBJECTS[] = {NULL, "function", "symbol", "path", "module", NULL};
    size_t length = strspn(line, ASCII_LETTERS "-_ \t");
    bool has_key = line[length] == ':' && line[length + 1] != ':';
    char *key = text_lower(text_trim(arena_copy_span(&lists->arena, line, has_key ? length : 0)));
    const char *value = has_key ? text_trim(line + length + 1) : "";
    for (char *separator = key; (separator = strpbrk(separator, "_ "));)
        *separator = '-';
    enum frame_role role = role_of_key(key);
    unsigned subject = role ? choice_named(SUBJECTS, strchr(key, '-') + 1) : 0;
    if (!strcmp(key, "signature-functions"))
        return set_signature_functions(lists, value, error);
    if (role && !subject)
        return failure(error, "unknown key '%.64s'; it must end in -function, -symbol, -path or -module",
                       key);
    if (role)
        add_pattern(lists, role, LIST_FUNCTION + subject - 1, value);
    else if (!strcmp(key, "fatal-function"))
        add_fatal_function(lists, value);
    else if (!strcmp(key, "module"))
        add_pattern(lists, CODE_SKIPPED, LIST_NAMELESS_MODULE, value);
    else
        add_pattern(lists, CODE_SKIPPED, LIST_FUNCTION, line);
    return true;
}

bool frame_lists_add(struct frame_lists *lists, const struct rule_file *file, struct error *error)
{
    size_t number = 0;
    for (char *rest = arena_copy(&lists->arena, file->text); rest;) {
        char *line = text_trim(strsep(&rest, "\n"));
        number++;
        if (*line != '#' && !add_line(lists, line, error))
            return failure_within(error, "%s:%zu", file->shown, number);
    }
    return true;
}

void frame_lists_release(struct frame_lists *lists)
{
    vector_release(&lists->patterns);
    map_release(&lists->remembered);
    buffer_release(&lists->key);
    arena_release(&lists->arena);
}

/* `bytes` is the text's bytes_in, which rules out most patterns at once. */
static bool matches(const struct list_pattern *pattern, const char *text, uint64_t bytes)
{
    if (!text || pattern->bytes & ~bytes || (pattern->first && (uint8_t)*text != pattern->first))
        return false;
    return strstr(text, pattern->literal) && !fnmatch(pattern->glob, text, 0);
}

struct listing {
    enum frame_role role;
    bool is_spelled_out, is_fatal;
};

/* `claimed` says by which subjects an own- line claims the frame. That overrules the other lines about the
 * same subject; a claim of the function overrules them all, but not the skip list. */
static bool is_overruled(const struct list_pattern *pattern, const bool claimed[LIST_SUBJECT_COUNT])
{
    if (pattern->role == CODE_SKIPPED)
        return false;
    return claimed[pattern->subject] || claimed[LIST_FUNCTION] || claimed[LIST_SYMBOL];
}

static struct listing look_up(const struct frame_lists *lists, const struct frame *frame)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *name = frame->function ? frame_source_name(&arena, frame) : NULL;
    const char *path = frame->file;
    if (path && *path != '/')
        path = arena_format(&arena, "./%s", path);
    const char *const texts[LIST_SUBJECT_COUNT] = {
        [LIST_FUNCTION] = name,
        [LIST_SYMBOL] = path ? NULL : name,
        [LIST_PATH] = path,
        [LIST_MODULE] = frame->module,
        [LIST_NAMELESS_MODULE] = name ? NULL : frame->module,
    };
    /* There are hundreds of patterns, and their bytes rule most of them out. */
    bool may_begin[UINT8_MAX + 1] = {true};
    for (size_t i = 0; i < LIST_SUBJECT_COUNT; i++)
        may_begin[(uint8_t) * (texts[i] ?: "")] = true;
    may_begin[(uint8_t) * (frame->function ?: "")] = true;
    uint64_t bytes[LIST_SUBJECT_COUNT], function_bytes = bytes_in(frame->function);
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        bytes[i] = bytes_in(texts[i]);
    GUARD(vector_release) VECTOR(const struct list_pattern *) candidates = {0};
    FOR_EACH (pattern, &lists->patterns)
        if (may_begin[pattern->first] & !(pattern->bytes & ~(bytes[pattern->subject] | function_bytes)))
            *vector_add(&candidates) = pattern;
    bool claimed[LIST_SUBJECT_COUNT] = {0};
    FOR_EACH (each, &candidates) {
        const struct list_pattern *pattern = *each;
        if (pattern->role != CODE_OWN || !matches(pattern, texts[pattern->subject], bytes[pattern->subject]))
            continue;
        if (pattern->subject == LIST_FUNCTION && !strcmp(pattern->glob, pattern->literal))
            return (struct listing){CODE_OWN, .is_spelled_out = true};
        claimed[pattern->subject] = true;
    }
    /* Of the roles that the lines give it, the last in the enum wins, unless that would hide an allocator. */
    struct listing listing = {CODE_OWN};
    bool is_python = frame->kind == FRAME_PYTHON;
    FOR_EACH (each, &candidates) {
        const struct list_pattern *pattern = *each;
        bool skips_full_name = pattern->role == CODE_SKIPPED && pattern->subject == LIST_FUNCTION &&
                               !is_python && name != frame->function &&
                               matches(pattern, frame->function, function_bytes);
        if (is_overruled(pattern, claimed) ||
            !(skips_full_name || matches(pattern, texts[pattern->subject], bytes[pattern->subject])))
            continue;
        if (pattern->role == CODE_ALLOCATOR)
            return (struct listing){CODE_ALLOCATOR};
        /* Python's installed packages lie inside the folder of its standard library. */
        if (pattern->role != CODE_RUNTIME || pattern->subject != LIST_PATH || !python_is_installed(frame))
            listing.role = MAX(listing.role, pattern->role);
        listing.is_fatal |= pattern->is_fatal;
    }
    if (is_python && !claimed[LIST_PATH] && python_adds_nothing(frame))
        listing.role = CODE_SKIPPED;
    return listing;
}

static struct listing listing_of(struct frame_lists *lists, const struct frame *frame)
{
    const char *const parts[] = {frame->function, frame->file, frame->module, FRAME_KIND_NAMES[frame->kind]};
    if (lists->remembered.keys.bytes > MOST_REMEMBERED_BYTES)
        map_release(&lists->remembered);
    lists->key.limit = GIB;
    buffer_truncate(&lists->key, 0);
    /* 0xff is in no UTF-8 text. */
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_append(&lists->key, parts[i] ?: "\xff", parts[i] ? strlen(parts[i]) + 1 : 1);
    struct map_entry *entry = map_add(&lists->remembered, lists->key.data, lists->key.size);
    if (!entry->value) {
        entry->value = arena_allocate(&lists->remembered.keys, 1, sizeof(struct listing));
        *(struct listing *)entry->value = look_up(lists, frame);
    }
    return *(struct listing *)entry->value;
}

enum frame_role frame_lists_role(struct frame_lists *lists, const struct frame *frame)
{
    if (frame->trust == TRUST_SCAN || (!frame->function && !frame->offset.known))
        return CODE_UNCERTAIN;
    /* Outside any module, an address differs from run to run. */
    if (!frame->function && !frame->module)
        return CODE_NAMELESS;
    return listing_of(lists, frame).role;
}

bool frame_lists_is_fatal(struct frame_lists *lists, const struct frame *frame)
{
    return frame->function && listing_of(lists, frame).is_fatal;
}

bool frame_lists_insist_on(struct frame_lists *lists, const struct frame *frame)
{
    return listing_of(lists, frame).is_spelled_out;
}
