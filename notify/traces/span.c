#include "notify/traces/span.h"

#include "base/buffer.h"
#include "base/encoding.h"
#include "base/text.h"
#include "record/stack_text.h"

#include <inttypes.h>

enum { TRACE_ID_DIGITS = 32, SPAN_ID_DIGITS = 16, KIND_INTERNAL = 1, STATUS_ERROR = 2, MOST_FRAMES = 64 };

static json_t *decimal(int64_t number, const char *zeros)
{
    return json_sprintf("%" PRId64 "%s", number, number ? zeros : "");
}

static void add_value(json_t *attributes, const char *key, const char *type, json_t *value)
{
    json_array_append_new(attributes, json_pack("{ss s{so}}", "key", key, "value", type, value));
}

static void add_text(json_t *attributes, const char *key, const char *text)
{
    if (text)
        add_value(attributes, key, "stringValue", json_string(text));
}

static void add_number(json_t *attributes, const char *key, struct maybe number)
{
    if (number.known)
        add_value(attributes, key, "intValue", decimal(number.value, ""));
}

static void add_tags(json_t *attributes, const struct record *record)
{
    if (!record->tags.count)
        return;
    json_t *values = json_array();
    FOR_EACH (tag, &record->tags)
        json_array_append_new(values, json_pack("{ss}", "stringValue", *tag));
    add_value(attributes, "epicore.tags", "arrayValue", json_pack("{so}", "values", values));
}

static void write_stack(struct buffer *out, const frame_list *frames)
{
    GUARD(arena_release) struct arena arena = {0};
    const struct stack_line *lines = stack_lines(&arena, frames);
    for (size_t i = 0; i < MIN(frames->count, MOST_FRAMES); i++) {
        const struct frame *frame = lines[i].frame;
        buffer_printf(out, "%s#%" PRIu64 " %s", i ? "\n" : "", lines[i].number,
                      frame->function || !lines[i].address ? lines[i].name : lines[i].address);
        if (frame->file)
            buffer_printf(out, " at %s", frame->file);
        if (frame->file && frame->line.known)
            buffer_printf(out, ":%" PRId64, frame->line.value);
    }
}

static json_t *crash_attributes(const struct record *record, const char *cluster_id, const char *stack)
{
    GUARD(arena_release) struct arena arena = {0};
    json_t *attributes = json_array();
    add_text(attributes, "epicore.crash.id", record->id);
    add_text(attributes, "epicore.cluster.id", cluster_id);
    add_text(attributes, "epicore.label", record->label);
    add_text(attributes, "epicore.signature", record->signature);
    add_text(attributes, "epicore.signal", record->signal);
    add_text(attributes, "epicore.si_code", record->si_code);
    add_text(attributes, "code.function.name", record->symbol);
    add_text(attributes, "code.stacktrace", stack);
    add_text(attributes, "host.name", record->host);
    add_number(attributes, "cpu.logical_number", record->cpu);
    add_number(attributes, "thread.id", record->tid);
    add_number(attributes, "process.pid", record->pid);
    add_tags(attributes, record);
    FOR_EACH (label, &record->labels)
        add_text(attributes, arena_format(&arena, "epicore.labels.%s", label->key), label->value);
    return attributes;
}

/* Trace viewers show an event of this name as an error with its stack. */
static json_t *exception_event(const struct record *record, const char *stack)
{
    json_t *attributes = json_array();
    add_text(attributes, "exception.type", record->exception ?: record->signal ?: record->label);
    add_text(attributes, "exception.message", record->message);
    add_text(attributes, "exception.stacktrace", stack);
    return json_pack("{ss so so}", "name", "exception", "timeUnixNano", decimal(record->time.value, "000"),
                     "attributes", attributes);
}

static json_t *resource_attributes(const struct record *record, const json_t *resource)
{
    const char *const own[][2] = {{"host.name", record->host},
                                  {"host.cpu.model.name", record->cpu_model},
                                  {"process.executable.name", record->program},
                                  {"process.executable.build_id.gnu", record->build_id}};
    GUARD(json_decref) json_t *all = json_pack("{ss}", "service.name", record->program ?: "unknown_service");
    json_object_update(all, (json_t *)resource);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (own[i][1])
            json_object_set_new(all, own[i][0], json_string(own[i][1]));
    json_t *attributes = json_array();
    FOR_EACH_KEY (key, value, all)
        add_text(attributes, key, json_string_value(value));
    return attributes;
}

static bool is_hex_field(const char *text, size_t digits, bool may_be_zero)
{
    return strspn(text, HEX_DIGITS) == digits && (may_be_zero || strspn(text, "0") < digits);
}

/* W3C's VERSION-TRACE-PARENT-FLAGS. Later versions may add fields. */
static bool is_traceparent(const char *text)
{
    enum { LENGTH = 55 };
    if (!text || strlen(text) < LENGTH || text[2] != '-' || text[35] != '-' || text[52] != '-')
        return false;
    return is_hex_field(text, 2, true) && !text_starts_with(text, "ff") &&
           is_hex_field(text + 3, TRACE_ID_DIGITS, false) && is_hex_field(text + 36, SPAN_ID_DIGITS, false) &&
           is_hex_field(text + 53, 2, true) &&
           (!text[LENGTH] || (text[LENGTH] == '-' && !text_starts_with(text, "00")));
}

static void set_ids(json_t *span, const struct record *record)
{
    char digits[SHA256_TEXT_SIZE];
    sha256_hex(record->id, strlen(record->id), digits);
    const char *parent = is_traceparent(record->traceparent) ? record->traceparent : NULL;
    json_object_set_new(span, "traceId", json_stringn(parent ? parent + 3 : digits, TRACE_ID_DIGITS));
    json_object_set_new(span, "spanId", json_stringn(digits + TRACE_ID_DIGITS, SPAN_ID_DIGITS));
    if (parent)
        json_object_set_new(span, "parentSpanId", json_stringn(parent + 36, SPAN_ID_DIGITS));
}

json_t *span_of_crash(const struct record *record, const char *cluster_id, const json_t *resource)
{
    GUARD(buffer_release) struct buffer stack = {.limit = MIB};
    write_stack(&stack, &record->frames);
    json_t *span = json_pack("{so si so so so}", "name", json_sprintf("crash %s", record->label), "kind",
                             KIND_INTERNAL, "startTimeUnixNano", decimal(record->time.value, "000"),
                             "endTimeUnixNano", decimal(record->time.value, "000"), "attributes",
                             crash_attributes(record, cluster_id, stack.data));
    set_ids(span, record);
    json_object_set_new(span, "events", json_pack("[o]", exception_event(record, stack.data)));
    json_object_set_new(span, "status",
                        json_pack("{si ss*}", "code", STATUS_ERROR, "message", record->signature));
    return json_pack("{s{so} s[{s{ss ss} s[o]}]}", "resource", "attributes",
                     resource_attributes(record, resource), "scopeSpans", "scope", "name", "epicore",
                     "version", EPICORE_VERSION, "spans", span);
}
