#include "schema/history/block.h"

#include "base/text.h"

#include <math.h>

enum { MOST_MOMENTS = 1 << 20, LONGEST_NUMBER = 10 };
/* A form is a count of decimal places, or FORM_BITS for values that are not short decimals. */
enum { FORM_BITS = 10, FORM_SPARSE = 16 };
static const double SCALES[FORM_BITS] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
/* In the column of clocks, for a moment without a monotonic one. */
#define NO_OFFSET ((uint64_t)1 << 62)

/* As buffer_append_uleb, into room that is known to be there: this runs twice for every value stored. */
static uint8_t *put_number(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Differences wrap, so that any values will do. A zero is followed by how many more there are. */
static size_t pack(const uint64_t *values, size_t count, bool second_order, uint8_t *start)
{
    uint8_t *out = put_number(start, second_order);
    uint64_t last = 0, step = 0, zeros = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t surprise = values[i] - last - step;
        step = second_order && i ? values[i] - last : 0;
        last = values[i];
        zeros += !surprise;
        if (zeros && (surprise || i + 1 == count))
            out = put_number(put_number(out, 0), zeros - 1);
        if (surprise) {
            out = put_number(out, surprise << 1 ^ (0 - (surprise >> 63)));
            zeros = 0;
        }
    }
    return (size_t)(out - start);
}

struct block_writer {
    struct buffer *block;
    uint64_t *column;
    uint8_t *packed[2];
};

static void write_column(struct block_writer *writer, size_t count)
{
    size_t first = pack(writer->column, count, false, writer->packed[0]);
    size_t second = first > 4 && count > 2 ? pack(writer->column, count, true, writer->packed[1]) : first;
    buffer_append(writer->block, writer->packed[second < first], MIN(first, second));
}

static void read_column(struct cursor *block, uint64_t *values, size_t count)
{
    bool second_order = cursor_uleb(block);
    uint64_t last = 0, step = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t folded = cursor_uleb(block), zeros = folded ? 0 : cursor_uleb(block);
        values[i] = last + step + (folded >> 1 ^ (0 - (folded & 1)));
        step = second_order && i ? values[i] - last : 0;
        last = values[i];
        for (size_t end = i + MIN(zeros, count - 1 - i); i < end;)
            values[++i] = last += step;
    }
}

/* A chart wants a few series of a hundred. Only a zero starts with a zero byte. */
static void skip_column(struct cursor *block, size_t count)
{
    cursor_uleb(block);
    while (count && !block->failed) {
        size_t size = 0;
        for (; count && size < block->left && block->at[size]; size++)
            count -= block->at[size] < 0x80;
        cursor_take(block, size);
        uint64_t zeros = count && !cursor_uleb(block) ? cursor_uleb(block) : 0;
        count -= count ? 1 + MIN(zeros, count - 1) : 0;
    }
}

static void write_moments(struct block_writer *writer, const struct history *history)
{
    const struct moment *moments = history->moments.items;
    size_t count = history->moments.count, changes = 0;
    buffer_append_uleb(writer->block, count);
    for (size_t i = 0; i < count; i++)
        writer->column[i] = changes += moments[i].boot != (i ? moments[i - 1].boot : NULL);
    buffer_append_uleb(writer->block, changes);
    for (size_t i = 0; i < count; i++)
        if (writer->column[i] != (i ? writer->column[i - 1] : 0))
            buffer_append(writer->block, moments[i].boot ? moments[i].boot : "",
                          moments[i].boot ? strlen(moments[i].boot) + 1 : 1);
    write_column(writer, count);
    for (size_t i = 0; i < count; i++)
        writer->column[i] = (uint64_t)moments[i].time;
    write_column(writer, count);
    for (size_t i = 0; i < count; i++)
        writer->column[i] = moments[i].monotonic == NO_MONOTONIC
                                ? NO_OFFSET
                                : (uint64_t)(moments[i].time - moments[i].monotonic);
    write_column(writer, count);
}

static bool scale_values(const struct track *track, double scale, uint64_t *column)
{
    FOR_EACH (point, &track->points) {
        double scaled = point->value * scale;
        if (!(fabs(scaled) < 0x1p62))
            return false;
        int64_t whole = (int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5));
        if ((double)whole / scale != point->value)
            return false;
        *column++ = (uint64_t)whole;
    }
    return true;
}

static void write_track(struct block_writer *writer, const struct track *track, size_t moments)
{
    size_t count = track->points.count, form = 0;
    while (form < FORM_BITS && !scale_values(track, SCALES[form], writer->column))
        form++;
    for (size_t i = 0; form == FORM_BITS && i < count; i++)
        memcpy(&writer->column[i], &track->points.items[i].value, sizeof(double));
    buffer_append_uleb(writer->block, form | (count < moments ? FORM_SPARSE : 0));
    if (count < moments)
        buffer_append_uleb(writer->block, count);
    write_column(writer, count);
    if (count == moments)
        return;
    for (size_t i = 0; i < count; i++)
        writer->column[i] = track->points.items[i].moment;
    write_column(writer, count);
}

void block_write(const struct history *history, struct buffer *block)
{
    size_t room = history->moments.count + 1;
    GUARD(free) uint64_t *column = must_allocate(room, sizeof *column);
    GUARD(free) uint8_t *packed = must_allocate(2 * room, LONGEST_NUMBER);
    struct block_writer writer = {block, column, {packed, packed + room * LONGEST_NUMBER}};
    write_moments(&writer, history);
    int64_t last = 0;
    FOR_EACH (track, &history->tracks) {
        buffer_append_uleb(block, (uint64_t)((*track)->series->number - last));
        last = (*track)->series->number;
        write_track(&writer, *track, history->moments.count);
    }
}

struct block_reader {
    struct cursor block;
    size_t moments;
    uint64_t *columns[3];
    size_t *indexes; /* of the block's moments in the history; SIZE_MAX for those not asked for */
};

static void read_moments(struct block_reader *reader, const struct history_request *request,
                         struct history *history)
{
    GUARD(vector_release) text_list boots = {0};
    for (uint64_t left = cursor_uleb(&reader->block); left && !reader->block.failed; left--)
        *vector_add(&boots) = cursor_text(&reader->block);
    for (size_t column = 0; column < COUNT_OF(reader->columns); column++)
        read_column(&reader->block, reader->columns[column], reader->moments);
    for (size_t i = 0; i < reader->moments && !reader->block.failed; i++) {
        uint64_t boot = reader->columns[0][i], time = reader->columns[1][i], offset = reader->columns[2][i];
        struct moment moment = {(int64_t)time, offset == NO_OFFSET ? NO_MONOTONIC : (int64_t)(time - offset)};
        if (boot && boot <= boots.count && *boots.items[boot - 1])
            moment.boot = boots.items[boot - 1];
        bool wanted = moment.time >= request->since && moment.time < request->until;
        reader->indexes[i] = wanted ? history_add_moment(history, moment) : SIZE_MAX;
    }
}

/* `series` is NULL to pass over it. */
static void read_track(struct block_reader *reader, const struct series *series, struct history *history)
{
    uint64_t form = cursor_uleb(&reader->block), places = form & ~(uint64_t)FORM_SPARSE;
    uint64_t count = form & FORM_SPARSE ? cursor_uleb(&reader->block) : reader->moments;
    if ((reader->block.failed |= places > FORM_BITS || count > reader->moments))
        return;
    if (!series) {
        skip_column(&reader->block, count);
        if (form & FORM_SPARSE)
            skip_column(&reader->block, count);
        return;
    }
    uint64_t *values = reader->columns[0], *moments = reader->columns[1];
    read_column(&reader->block, values, count);
    if (form & FORM_SPARSE)
        read_column(&reader->block, moments, count);
    struct track *track = NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t moment = form & FORM_SPARSE ? moments[i] : i;
        if (moment >= reader->moments || reader->indexes[moment] == SIZE_MAX)
            continue;
        struct point point = {reader->indexes[moment]};
        if (places == FORM_BITS)
            memcpy(&point.value, &values[i], sizeof point.value);
        else
            point.value = (double)(int64_t)values[i] / SCALES[places];
        track = track ? track : history_track(history, series);
        *vector_add(&track->points) = point;
    }
}

static bool is_wanted(const struct history_request *request, const struct series *series)
{
    if (request->without_averages && series->is_average)
        return false;
    return !request->only || text_list_has(request->only, series->name);
}

bool block_read(struct series_table *table, struct cursor block, const struct history_request *request,
                struct history *history, struct error *error)
{
    uint64_t moments = cursor_uleb(&block), number = 0;
    block.failed |= moments > MOST_MOMENTS;
    size_t count = block.failed ? 0 : moments;
    GUARD(free) uint64_t *room = must_allocate(3 * count, sizeof *room);
    GUARD(free) size_t *indexes = must_allocate(count, sizeof *indexes);
    struct block_reader reader = {block, count, {room, room + count, room + 2 * count}, indexes};
    read_moments(&reader, request, history);
    while (reader.block.left && !reader.block.failed) {
        const struct series *series =
            series_numbered(table, (int64_t)(number += cursor_uleb(&reader.block)), error);
        if (!series)
            return false;
        read_track(&reader, is_wanted(request, series) ? series : NULL, history);
    }
    return !reader.block.failed || failure(error, "%s: its samples are damaged", store_path(table->store));
}
