/* Sidecars, collectors' files, file names, metadata and path patterns. */
#include "ingest/facts/collectors.h"
#include "ingest/facts/companions.h"
#include "ingest/facts/pattern.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const COMPANIONS[] = {"core.json", "a-dump-info.json", "a-pod-info.json", "hostname",
                                             "time"};
    GUARD(facts_release) struct facts facts = {0};
    GUARD(vector_release) text_list paths = {0};
    GUARD(record_free) struct record *record = record_new();
    GUARD(free) char *text = must_allocate(size + 1, 1);
    struct error error;
    if (size)
        memcpy(text, data, size);
    for (size_t i = 0; i < COUNT_OF(COMPANIONS); i++)
        if (!companion_read(&facts, COMPANIONS[i], text, size, &error) && !*error.message)
            abort();

    /* The first line is a pattern or a key, and the rest a path or a value. */
    char *second = text;
    const char *first = strsep(&second, "\n"), *rest = second ?: "";
    companion_paths(&facts.arena, first, &paths);
    facts_from_name(&facts, first);
    facts_from_metadata(&facts, first, rest);
    if (pattern_check(first, &error))
        patterns_match(&(text_list){&first, 1}, rest, &facts);
    facts_apply(&facts, record);
    return 0;
}
