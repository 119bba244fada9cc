#include "triage/doubt.h"

/* The rules call a frame without a function by its module and offset. */
static bool is_named(const struct record *record)
{
    return record->symbol && !strstr(record->symbol, "+0x");
}

static bool lacks_symbols(const struct record *record)
{
    FOR_EACH (module, &record->modules)
        if (module->symbols == SYMBOLS_MISSING)
            return true;
    return record->symbol != NULL;
}

enum doubt doubt_of(const struct record *record)
{
    if (record->features.truncated.value && record->features.chain_end != CHAIN_ROOT)
        return DOUBT_TRUNCATED;
    return !is_named(record) && lacks_symbols(record) ? DOUBT_SYMBOLS : DOUBT_NONE;
}

const char *doubt_name(enum doubt doubt)
{
    return (const char *const[]){NULL, "truncated", "no-symbols"}[doubt];
}

const char *doubt_sentence(enum doubt doubt)
{
    return (const char *const[]){
        NULL, "The core is cut short, so this may be a known bug or a new one.",
        "The code that crashed has no symbols, so this may be a known bug or a new one."}[doubt];
}
