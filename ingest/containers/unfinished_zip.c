#include "ingest/containers/unfinished_zip.h"

#include "base/cursor.h"

/* The layout of a member's local header. */
enum { FLAGS_AT = 6, SIZE_AT = 18, NAME_SIZE_AT = 26, EXTRA_SIZE_AT = 28, FIXED_SIZE = 30 };
enum { SIZE_FOLLOWS_DATA = 8, ZIP64_FIELD = 1 };
#define ALL_THE_REST UINT64_MAX

struct zip_marker {
    struct stream stream;
    struct stream *input;
    struct block ahead;   /* read, and not yet passed on */
    struct buffer header; /* the one that was last passed on */
    uint64_t data_left;   /* before the next header */
};

static bool read_ahead(struct zip_marker *marker)
{
    if (!marker->ahead.size)
        marker->ahead = stream_read(marker->input);
    return marker->ahead.size;
}

static struct block take(struct zip_marker *marker, uint64_t most)
{
    struct block taken = {marker->ahead.bytes, MIN(most, marker->ahead.size)};
    marker->ahead = (struct block){taken.bytes + taken.size, marker->ahead.size - taken.size};
    return taken;
}

static bool fill_header(struct zip_marker *marker, size_t size)
{
    while (marker->header.size < size && read_ahead(marker)) {
        struct block taken = take(marker, size - marker->header.size);
        buffer_append(&marker->header, taken.bytes, taken.size);
    }
    return marker->header.size == size;
}

static uint64_t header_field(const struct buffer *header, size_t at, size_t size)
{
    struct cursor bytes = cursor_over(header->data + at, size);
    return cursor_integer(&bytes, size);
}

static uint64_t compressed_size(const struct buffer *header)
{
    uint64_t size = header_field(header, SIZE_AT, 4);
    size_t extra_size = header_field(header, EXTRA_SIZE_AT, 2);
    struct cursor extra = cursor_over(header->data + header->size - extra_size, extra_size);
    while (size == UINT32_MAX && extra.left) {
        uint64_t type = cursor_integer(&extra, 2);
        uint64_t field_size = cursor_integer(&extra, 2);
        struct cursor field = cursor_slice(&extra, field_size);
        /* It has the size before compression, and then the one after. */
        if (type == ZIP64_FIELD && cursor_take(&field, 8))
            return cursor_integer(&field, 8);
    }
    return size;
}

/* Reads a header, and gives the number of bytes between it and the next. */
static uint64_t read_header(struct zip_marker *marker)
{
    struct buffer *header = &marker->header;
    buffer_truncate(header, 0);
    if (!fill_header(marker, FIXED_SIZE) || memcmp(header->data, "PK\3\4", 4) != 0)
        return ALL_THE_REST;
    size_t size = FIXED_SIZE + header_field(header, NAME_SIZE_AT, 2) + header_field(header, EXTRA_SIZE_AT, 2);
    if (!fill_header(marker, size) || header->data[FLAGS_AT] & SIZE_FOLLOWS_DATA)
        return ALL_THE_REST;
    uint64_t data_size = compressed_size(header);
    /* A member that is really empty is followed by another record, and each of those starts with "PK". */
    if (data_size || !read_ahead(marker) || marker->ahead.bytes[0] == 'P')
        return data_size;
    header->data[FLAGS_AT] |= SIZE_FOLLOWS_DATA;
    return ALL_THE_REST;
}

static struct block produce(struct stream *stream)
{
    struct zip_marker *marker = (struct zip_marker *)stream;
    if (!read_ahead(marker))
        return stream_end_with(stream, marker->input, marker->input->state == STREAM_ENDED);
    if (!marker->data_left) {
        marker->data_left = read_header(marker);
        return (struct block){(const uint8_t *)marker->header.data, marker->header.size};
    }
    struct block data = take(marker, marker->data_left);
    marker->data_left -= data.size;
    return data;
}

static void release(struct stream *stream)
{
    buffer_release(&((struct zip_marker *)stream)->header);
}

struct stream *zip_mark_unfinished(struct stream *input)
{
    struct zip_marker *marker = NEW(struct zip_marker);
    *marker = (struct zip_marker){{produce, release}, input, .header.limit = MIB};
    return &marker->stream;
}
