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

static bool lacks(const struct record *record, bool lines)
{
    FOR_EACH (module, &record->modules) {
        if (module->symbols == SYMBOLS_MISSING)
            return true;
        if (module->symbols == SYMBOLS_NAMES && !is_runtime(module->name) &&
            (lines || has_unnamed_frame(record, module->name)))
            return true;
    }
    return false;
}

bool record_lacks_names(const struct record *record)
{
    return lacks(record, false);
}

bool record_lacks_lines(const struct record *record)
{
    return lacks(record, true);
}
