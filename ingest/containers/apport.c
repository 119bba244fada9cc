#include "ingest/containers/apport.h"

#include "base/text.h"
#include "base/time.h"

#include <openssl/evp.h>

enum { MOST_FIELD_BYTES = 512, CHUNK = 64 << 10 };

struct apport_report {
    struct stream stream;
    struct stream *input;
    struct facts *facts;
    struct block pending;
    bool in_core, in_line;
    /* Each line is encoded on its own, and has no limit on its length. */
    uint8_t encoded[CHUNK], decoded[CHUNK];
    size_t encoded_size;
};

static bool refill(struct apport_report *report)
{
    if (!report->pending.size)
        report->pending = stream_read(report->input);
    return report->pending.size > 0;
}

/* Takes up to `most` pending bytes of the current line, and its newline if that comes next. */
static struct block take_part(struct apport_report *report, size_t most, bool *line_ended)
{
    struct block part = {report->pending.bytes, MIN(report->pending.size, most)};
    const uint8_t *newline = memchr(part.bytes, '\n', part.size);
    if (newline)
        part.size = newline - part.bytes;
    *line_ended = newline != NULL;
    report->pending.bytes += part.size + *line_ended;
    report->pending.size -= part.size + *line_ended;
    return part;
}

/* The start of the next line; false at the end. */
static bool read_line(struct apport_report *report, char line[MOST_FIELD_BYTES])
{
    size_t size = 0;
    for (bool ended = false; !ended;) {
        if (!refill(report))
            return false;
        struct block part = take_part(report, SIZE_MAX, &ended);
        size_t kept = MIN(part.size, MOST_FIELD_BYTES - 1 - size);
        memcpy(line + size, part.bytes, kept);
        size += kept;
    }
    line[size] = '\0';
    return true;
}

/* The date is local, in no named zone, so the file's own time is better unless the file was copied later. */
static void add_date(struct facts *facts, const char *text)
{
    struct maybe file_time = facts_time(facts);
    struct error unfit;
    int64_t date;
    if (time_parse(text, &date, &unfit) && (!file_time.known || llabs(file_time.value - date) > 15 * HOUR))
        facts_offer_time(facts, ORIGIN_METADATA, date);
}

static bool find_core(struct apport_report *report)
{
    for (char line[MOST_FIELD_BYTES]; read_line(report, line);) {
        char *value = strchr(line, ':');
        if (!value)
            continue;
        *value = '\0';
        value = text_trim(value + 1);
        if (!strcmp(line, "CoreDump") && !strcmp(value, "base64"))
            return true;
        if (!strcmp(line, "Date"))
            add_date(report->facts, value);
        else if (!strcmp(line, "Package"))
            facts_offer(report->facts, ORIGIN_METADATA, "package", value);
        else if (!strcmp(line, "DistroRelease"))
            facts_offer(report->facts, ORIGIN_METADATA, "os", value);
    }
    return false;
}

/* Decodes the whole groups of four that are held, and keeps the rest for the line's next part. */
static struct block decode(struct apport_report *report)
{
    size_t size = report->encoded_size / 4 * 4;
    int made = EVP_DecodeBlock(report->decoded, report->encoded, (int)size);
    if (made < 0 || (size_t)made != size / 4 * 3 || (!report->in_line && size != report->encoded_size))
        return stream_fail(&report->stream, "damaged apport report: CoreDump is not base64");
    if (size)
        made -= (report->encoded[size - 1] == '=') + (report->encoded[size - 2] == '=');
    report->encoded_size -= size;
    memmove(report->encoded, report->encoded + size, report->encoded_size);
    return (struct block){report->decoded, made};
}

static struct block produce(struct stream *stream)
{
    struct apport_report *report = (struct apport_report *)stream;
    if (!report->in_core && !(report->in_core = find_core(report)))
        return stream_end_with(stream, report->input, true);
    if (!refill(report))
        return stream_end_with(stream, report->input, !report->in_line);
    bool ended;
    if (!report->in_line) {
        if (report->pending.bytes[0] != ' ')
            return stream_end(stream, STREAM_ENDED);
        take_part(report, 1, &ended);
    }
    struct block part = take_part(report, CHUNK - report->encoded_size, &ended);
    if (part.size && part.bytes[part.size - 1] == '\r')
        part.size--;
    memcpy(report->encoded + report->encoded_size, part.bytes, part.size);
    report->encoded_size += part.size;
    report->in_line = !ended;
    return decode(report);
}

struct stream *apport_core(struct stream *input, struct facts *facts)
{
    struct apport_report *report = NEW(struct apport_report);
    report->stream.produce = produce;
    report->input = input;
    report->facts = facts;
    return &report->stream;
}
