/* The JVM, Python and Go's embedders unpack a library under a temporary name before they load it. An offset
 * holds for one build only, so the build id can take the name's place without splitting anything. */
#include "rules/engine/module_name.h"

#include "base/text.h"

/* A temporary name has digits or capitals, or says that it is one. A name with a version is an installed
 * library's. */
static bool is_surely_permanent(const char *name)
{
    const char *tag = strstr(name, ".cpython-") ?: strstr(name, ".abi3.");
    size_t length = tag ? (size_t)(tag - name) : strlen(name);
    bool is_plain = strspn(name, "abcdefghijklmnopqrstuvwxyz-_.+[]") >= length;
    bool has_version = strstr(name, ".so.") && text_is_made_of(strstr(name, ".so.") + 4, DECIMAL_DIGITS ".");
    return (is_plain || has_version) && !strstr(name, "tmp") && !strstr(name, "temp");
}

const char *stable_module_name(struct record *record, const char *module)
{
    if (!module || text_equal(module, record->program) || is_surely_permanent(module))
        return module;
    FOR_EACH (each, &record->modules)
        if (text_equal(each->name, module))
            return each->build_id ? arena_format(&record->arena, "library-%.8s", each->build_id) : "library";
    return module;
}
