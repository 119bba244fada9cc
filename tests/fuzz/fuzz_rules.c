/* A rule file, a skip list, and the names that signatures are made from. */
#include "fuzz.h"

#include "base/text.h"
#include "rules/engine/parse.h"
#include "rules/engine/signature.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(record_free) struct record *record = record_new();
    char *text = utf8_copy(&record->arena, size ? (const char *)data : "", size);
    struct parsed_rule parsed = {0};
    struct error error = {0};
    bool good =
        rule_parse(&(struct rule_file){"tags/x.rule", "x.rule", text}, &record->arena, &parsed, &error);
    if (good ? !parsed.rule.when : !text_starts_with(error.message, "x.rule"))
        abort();

    GUARD(skip_list_release) struct skip_list skip = {0};
    char *rest = text;
    skip_list_add(&skip, strsep(&rest, "\n"));
    while (rest && record->frames.count < 64)
        vector_add(&record->frames)->function = strsep(&rest, "\n");
    record->label = "other";
    record->features.stack_exhausted = known((int64_t)(size % 2));
    struct site site = site_of(record, &skip);
    if (!text_starts_with(signature_of(record, &site), "other: "))
        abort();
    return 0;
}
