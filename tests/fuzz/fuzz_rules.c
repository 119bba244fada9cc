/* A rule file, a list, and the names and the message that signatures are made from. */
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

    struct frame_lists lists = {0};
    char *rest = text;
    record->message = arena_format(&record->arena, "Check failed: %s", text);
    if (!frame_lists_add(&lists, &(struct rule_file){"x.list", "x.list", strsep(&rest, "\n")}, &error) &&
        !text_starts_with(error.message, "x.list:1"))
        abort();
    while (rest && record->frames.count < 64) {
        const char *function = strsep(&rest, "\n");
        *vector_add(&record->frames) =
            (struct frame){"x", function, .noreturn = known((int64_t)(strlen(function) % 2))};
    }
    record->label = "other";
    record->analyzer = known(1);
    record->features.stack_exhausted = known((int64_t)(size % 2));
    struct site site = site_of(record, &lists, signature_functions(&lists));
    if (!text_starts_with(signature_of(record, &site), "other: "))
        abort();
    frame_lists_release(&lists);
    return 0;
}
