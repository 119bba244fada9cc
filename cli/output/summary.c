#include "cli/output/summary.h"

#include "cli/output/streams.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"

static bool is_end(const struct summary_count *count)
{
    return !count->key && !count->noun && !count->outcome;
}

static void print_as_json(const struct summary_count *counts, json_t *more)
{
    json_t *object = json_object();
    for (const struct summary_count *count = counts; !is_end(count); count++)
        if (count->key)
            json_object_set_new(object, count->key, json_integer(count->value));
    if (more)
        json_object_update(object, more);
    print_json(object);
}

static void print_as_text(const struct summary_count *counts, const char *remark)
{
    for (const struct summary_count *count = counts; !is_end(count); count++) {
        uint64_t value = (uint64_t)count->value;
        if ((count->noun || count->outcome) && (value || count == counts))
            printf("%s%s%s%s", count == counts ? "" : ", ",
                   (count->noun ? counted(value, count->noun) : in_thousands(value)).text,
                   count->outcome ? " " : "", count->outcome ?: "");
    }
    print_safe(stdout, "%s\n", remark ?: "");
}

void print_summary(bool json, const struct summary_count *counts, const char *remark, json_t *more)
{
    if (json)
        print_as_json(counts, more);
    else
        print_as_text(counts, remark);
    json_decref(more);
    flush_output();
}

void print_table_summary(bool json, const struct summary_count *counts, const json_t *label_keys)
{
    GUARD(buffer_release) struct buffer remark = {.limit = MIB};
    GUARD(json_decref) json_t *names = json_array();
    FOR_EACH_KEY (key, value, label_keys) {
        buffer_printf(&remark, "%s%s", remark.size ? ", " : "; these columns became labels: ", key);
        json_array_append_new(names, json_string(key));
    }
    print_summary(json, counts, buffer_text(&remark),
                  remark.size ? json_pack("{sO}", "labels", names) : NULL);
}
