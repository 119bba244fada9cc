#include "rules/engine/skip_list.h"

#include "base/text.h"
#include "record/plain_name.h"

#include <fnmatch.h>

#define MODULE_MARK "module:"
#define MOST_REMEMBERED_BYTES (2 * MIB)

void skip_list_add(struct skip_list *skip, const char *text)
{
    for (char *rest = arena_copy(&skip->arena, text); rest;) {
        char *glob = text_trim(strsep(&rest, "\n"));
        bool of_module =
            !strncasecmp(glob, MODULE_MARK, strlen(MODULE_MARK)) && glob[strlen(MODULE_MARK)] != ':';
        if (of_module)
            glob = text_trim(glob + strlen(MODULE_MARK));
        if (*glob && *glob != '#')
            *vector_add(&skip->patterns) = (struct skip_pattern){glob, strcspn(glob, "*?[\\"), of_module};
    }
}

void skip_list_release(struct skip_list *skip)
{
    vector_release(&skip->patterns);
    map_release(&skip->remembered);
    arena_release(&skip->arena);
}

static bool skipped(const struct skip_list *skip, const char *name, bool of_module)
{
    FOR_EACH (pattern, &skip->patterns)
        if (pattern->of_module == of_module && (!pattern->literal || *name == *pattern->glob) &&
            !strncmp(name, pattern->glob, pattern->literal) && !fnmatch(pattern->glob, name, 0))
            return true;
    return false;
}

bool skip_list_has_module(const struct skip_list *skip, const char *module)
{
    return skipped(skip, module, true);
}

static const char *work_out_name(struct skip_list *skip, const char *function)
{
    struct arena *arena = &skip->remembered.keys;
    const char *name = plain_name(arena, function);
    if (skipped(skip, name, false) || (name != function && skipped(skip, function, false)))
        return "";
    return utf8_copy(arena, name, LONGEST_FUNCTION);
}

const char *meaningful_name(struct skip_list *skip, struct arena *arena, const char *function)
{
    if (skip->remembered.keys.bytes > MOST_REMEMBERED_BYTES)
        map_release(&skip->remembered);
    struct map_entry *entry = map_add(&skip->remembered, function, strlen(function));
    const char *name = entry->value ?: work_out_name(skip, function);
    entry->value = (char *)name;
    return *name ? arena_copy(arena, name) : NULL;
}
