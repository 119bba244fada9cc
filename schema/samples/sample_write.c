/* A sample as a line of JSON. */
#include "schema/samples/sample.h"

#include "base/text.h"
#include "base/time.h"

#include <math.h>

static void write_text(struct buffer *line, const char *before, const char *text)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(json_decref) json_t *string = json_string(text);
    if (!string)
        string = text ? json_string(utf8_copy(&arena, text, strlen(text))) : json_null();
    GUARD(free) char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    buffer_append_text(line, before);
    buffer_append_text(line, quoted);
}

/* jansson has one precision for a whole document, which either rounds or prints 0.1 with 17 digits. */
static void write_number(struct buffer *line, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.17g", value);
    buffer_append_text(line, ":");
    buffer_append_text(line, isfinite(value) ? text : "null");
}

static void write_inventory(struct buffer *line, const struct self_description *self)
{
    char time[TIME_TEXT_SIZE];
    write_text(line, ",\"inventory\":{\"from\":", self->from ? time_to_text(self->from, time) : NULL);
    write_text(line, ",\"machine\":", self->machine);
    write_text(line, ",\"cpu_model\":", self->cpu_model);
    buffer_append_text(line, ",\"cpus\"");
    write_number(line, self->cpus ? (double)self->cpus : NAN);
    buffer_printf(line, ",\"labels\":%s}", self->labels ? self->labels : "{}");
}

bool sample_write(const struct sample *sample, struct buffer *line)
{
    char time[TIME_TEXT_SIZE];
    write_text(line, "{\"host\":", sample->host);
    write_text(line, ",\"time\":", time_to_text(sample->time, time));
    write_text(line, ",\"boot_id\":", sample->boot_id);
    buffer_append_text(line, ",\"monotonic\"");
    write_number(line, sample->monotonic.known ? (double)sample->monotonic.value / SECOND : NAN);
    if (sample->inventory)
        write_inventory(line, sample->inventory);
    buffer_append_text(line, ",\"metrics\":{");
    FOR_EACH (metric, &sample->metrics) {
        write_text(line, metric == sample->metrics.items ? "" : ",", metric->name);
        write_number(line, metric->value);
    }
    buffer_append_text(line, "}}\n");
    return !line->overflowed;
}
