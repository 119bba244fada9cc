#include "base/system/environment.h"

#include "base/text.h"

const char *setting(struct arena *arena, const char *name, ...)
{
    const char *value = "";
    va_list names;
    va_start(names, name);
    for (; name && !*value; name = va_arg(names, const char *))
        value = text_trim(arena_copy(arena, getenv(name) ?: ""));
    va_end(names);
    return *value ? value : NULL;
}
