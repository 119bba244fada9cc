#include "ingest/symbols/wants.h"

#include "base/text.h"

static bool is_runtime(const char *module)
{
    static const char *const PREFIXES[] = {"libc.so",  "libc-2.",   "libm.so",    "libm-2.",   "libpthread",
                                           "ld-linux", "ld-2.",     "ld-musl",    "libgcc_s.", "libstdc++.",
                                           "libc++.",  "libc++abi", "linux-vdso", "[vdso]"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (text_starts_with(module, PREFIXES[i]))
            return true;
    return false;
}

static bool has_unnamed_frame(const struct record *record, const char *module)
{
    FOR_EACH (frame, &record->frames)
        if (!frame->function && text_equal(frame->module, module) && frame->trust != TRUST_SCAN)
            return true;
    return false;
}

static bool module_lacks(const struct record *record, const struct record_module *module, bool lines)
{
    if (module->symbols == SYMBOLS_MISSING)
        return true;
    return module->symbols == SYMBOLS_NAMES && !is_runtime(module->name) &&
           (lines || has_unnamed_frame(record, module->name));
}

static bool lacks(const struct record *record, bool lines)
{
    FOR_EACH (module, &record->modules)
        if (module_lacks(record, module, lines))
            return true;
    return false;
}

bool module_lacks_names(const struct record *record, const struct record_module *module)
{
    return module_lacks(record, module, false);
}

bool record_lacks_names(const struct record *record)
{
    return lacks(record, false);
}

bool record_lacks_lines(const struct record *record)
{
    return lacks(record, true);
}
