#include "ingest/containers/archive.h"

#include "base/text.h"
#include "base/time.h"
#include "record/facts/collectors.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

struct members {
    struct stream stream; /* of the current member */
    struct stream *input;
    struct archive *archive;
    enum form form;
    bool input_ended, whole;
    uint64_t position; /* in the member */
    uint64_t resume;   /* where `ahead` belongs: a sparse member has a hole before it */
    struct block ahead;
    bool member_ended;
};

static la_ssize_t supply(struct archive *archive, void *context, const void **bytes)
{
    struct members *members = context;
    struct block block = stream_read(members->input);
    *bytes = block.bytes;
    members->input_ended = !block.size;
    if (!block.size && members->input->state == STREAM_DAMAGED) {
        archive_set_error(archive, EIO, "%s", members->input->error.message);
        return -1;
    }
    return (la_ssize_t)block.size;
}

static const char *fault_of(const struct members *members)
{
    return archive_error_string(members->archive) ?: "truncated";
}

/* libarchive has no code for a premature end, only each decoder's words. */
static bool was_cut(const struct members *members)
{
    const char *fault = fault_of(members);
    return members->input_ended && members->input->state != STREAM_DAMAGED &&
           (strcasestr(fault, "truncated") || strstr(fault, "No progress") || strstr(fault, "(-5)"));
}

static struct block end_badly(struct members *members)
{
    if (was_cut(members))
        return stream_end(&members->stream, STREAM_CUT);
    if (members->input->state == STREAM_DAMAGED)
        return stream_end_with(&members->stream, members->input, false);
    return stream_fail(&members->stream, "unreadable %s data: %s", form_name(members->form),
                       fault_of(members));
}

static struct block produce(struct stream *stream)
{
    static uint8_t zeros[256 << 10];
    struct members *members = (struct members *)stream;
    if (!members->ahead.size && !members->member_ended) {
        const void *bytes = NULL;
        size_t size = 0;
        la_int64_t offset = (la_int64_t)members->position;
        int result = archive_read_data_block(members->archive, &bytes, &size, &offset);
        if (result < ARCHIVE_OK)
            return end_badly(members);
        members->member_ended = result == ARCHIVE_EOF;
        members->ahead = (struct block){bytes, members->member_ended ? 0 : size};
        members->resume = MAX(offset, 0);
    }
    struct block block = members->ahead;
    if (members->position < members->resume)
        block = (struct block){zeros, MIN(sizeof zeros, members->resume - members->position)};
    else if (members->member_ended)
        return stream_end(stream, STREAM_ENDED);
    else
        members->ahead.size = 0;
    members->position += block.size;
    return block;
}

static void release(struct stream *stream)
{
    archive_read_free(((struct members *)stream)->archive);
}

/* Anything but ARCHIVE_OK from one of these would mean that an outside program does the work. */
static bool enable(struct archive *archive, enum form form)
{
    static int (*const READERS[FORM_COUNT])(struct archive *) = {
        [FORM_TAR] = archive_read_support_format_tar,
        [FORM_ZIP] = archive_read_support_format_zip_streamable,
        [FORM_DEB] = archive_read_support_format_ar,
        [FORM_CPIO] = archive_read_support_format_cpio,
        [FORM_LZ4] = archive_read_support_filter_lz4,
        [FORM_XZ] = archive_read_support_filter_xz,
        [FORM_BZIP2] = archive_read_support_filter_bzip2,
        [FORM_RPM] = archive_read_support_filter_rpm,
    };
    if (READERS[form](archive))
        return false;
    return form_has_members(form) ||
           (!archive_read_support_format_raw(archive) && !archive_read_support_format_empty(archive));
}

struct members *members_open(struct stream *input, enum form form)
{
    struct members *members = NEW(struct members);
    *members = (struct members){.stream = {.produce = produce, .release = release},
                                .input = input,
                                .archive = archive_read_new(),
                                .form = form};
    if (!members->archive)
        stream_fail(&members->stream, "out of memory");
    else if (!enable(members->archive, form) ||
             archive_read_open(members->archive, members, NULL, supply, NULL))
        end_badly(members);
    return members;
}

void members_free(struct members *members)
{
    if (members)
        stream_free(&members->stream);
}

static void add_facts(const struct members *members, struct archive_entry *entry, struct facts *facts)
{
    /* A zip's times are local, in a zone that it does not name. */
    if (members->form == FORM_TAR && archive_entry_mtime(entry) > 0 &&
        archive_entry_mtime(entry) < UINT32_MAX)
        facts_offer_time(facts, ORIGIN_FILE_TIME, archive_entry_mtime(entry) * SECOND);
    const char *name;
    const void *value;
    size_t size;
    archive_entry_xattr_reset(entry);
    while (archive_entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK)
        if (name && size)
            facts_from_xattr(facts, name, arena_copy_span(&facts->arena, value, MIN(size, 255)));
}

static struct archive_entry *next_entry(struct members *members)
{
    struct archive_entry *entry;
    int result = members->archive ? archive_read_next_header(members->archive, &entry) : ARCHIVE_FATAL;
    if (result == ARCHIVE_OK || result == ARCHIVE_WARN)
        return entry;
    members->whole = result == ARCHIVE_EOF;
    if (!members->whole && (members->stream.state == STREAM_OPEN || members->stream.state == STREAM_ENDED))
        end_badly(members);
    return NULL;
}

struct stream *members_next(struct members *members, const char **name, struct facts *facts)
{
    struct archive_entry *entry;
    do
        entry = next_entry(members);
    while (entry && archive_entry_filetype(entry) != AE_IFREG);
    if (!entry)
        return NULL;
    buffer_release(&members->stream.peeked);
    members->stream = (struct stream){.produce = produce, .release = release};
    members->position = members->resume = members->ahead.size = 0;
    members->member_ended = false;
    *name = archive_entry_pathname(entry) ?: archive_entry_pathname_utf8(entry) ?: "?";
    while (text_starts_with(*name, "./"))
        *name += 2;
    add_facts(members, entry, facts);
    return &members->stream;
}

bool members_were_whole(const struct members *members, struct error *error)
{
    /* A compressor's checksum lies after the archive's end. */
    while (members->whole && stream_read(members->input).size)
        continue;
    if (members->input->state == STREAM_DAMAGED)
        return failure(error, "%s", members->input->error.message);
    if (members->whole)
        return true;
    if (members->stream.state == STREAM_DAMAGED)
        return failure(error, "%s", members->stream.error.message);
    return failure(error, "the %s archive is cut short", form_name(members->form));
}

struct stream *archive_decompress(struct stream *input, enum form form)
{
    struct members *members = members_open(input, form);
    if (members->stream.state != STREAM_OPEN)
        return &members->stream;
    if (archive_filter_count(members->archive) < 2)
        stream_fail(&members->stream, "damaged %s data: a bad header", form_name(form));
    else if (!next_entry(members) && members->whole)
        stream_end(&members->stream, STREAM_ENDED);
    return &members->stream;
}
