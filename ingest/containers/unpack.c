#include "ingest/containers/unpack.h"

#include "ingest/containers/apport.h"
#include "ingest/containers/archive.h"
#include "ingest/containers/decompress.h"
#include "ingest/containers/unfinished_zip.h"
#include "record/facts/collectors.h"

#include <inttypes.h>

struct unpacking {
    const struct visitor *visitor;
    uint64_t bytes;
    bool ended;
};

/* Passes a stream on, and counts its bytes against the walk's limit. */
struct meter {
    struct stream stream;
    struct stream *input;
    struct unpacking *walk;
};

static struct block produce_metered(struct stream *stream)
{
    struct meter *meter = (struct meter *)stream;
    struct block block = stream_read(meter->input);
    if (!block.size)
        return stream_end_with(stream, meter->input, meter->input->state == STREAM_ENDED);
    if ((meter->walk->bytes += block.size) > UNPACK_MOST_BYTES)
        return stream_fail(stream, "it unpacks to more than %" PRIu64 " GiB", UNPACK_MOST_BYTES / GIB);
    meter->walk->visitor->progress(meter->walk->visitor->context);
    return block;
}

static void visit(struct unpacking *walk, struct stream *input, const char *member, struct facts *facts,
                  int depth);

static void report(struct unpacking *walk, const char *member, const char *reason)
{
    walk->visitor->damage(walk->visitor->context, member, reason);
}

static void visit_members(struct unpacking *walk, const struct unpacked *archive, int depth)
{
    GUARD(stream_free)
    struct stream *zip = archive->form == FORM_ZIP ? zip_mark_unfinished(archive->stream) : NULL;
    GUARD(members_free) struct members *members = members_open(zip ?: archive->stream, archive->form);
    while (!walk->ended) {
        GUARD(facts_release) struct facts facts = {0};
        facts_append(&facts, archive->facts);
        const char *name;
        struct stream *contents = members_next(members, &name, &facts);
        if (!contents)
            break;
        facts_from_name(&facts, name);
        visit(walk, contents, arena_format(&facts.arena, "%s#%.1024s", archive->member, name), &facts, depth);
    }
    struct error error;
    if (!walk->ended && !members_were_whole(members, &error))
        report(walk, archive->member, error.message);
}

static void visit_compressed(struct unpacking *walk, const struct unpacked *file, struct facts *facts,
                             int depth)
{
    GUARD(stream_free) struct stream *plain = decompress(file->stream, file->form);
    visit(walk, plain, file->member, facts, depth);
}

static void visit_report(struct unpacking *walk, const struct unpacked *file, struct facts *facts, int depth)
{
    GUARD(stream_free) struct stream *core = apport_core(file->stream, facts);
    struct block head = stream_peek(core);
    /* Old reports hold bare zlib, whose header is too short to be known anywhere else. */
    if (head.size && form_of(head) == FORM_OTHER)
        visit_compressed(walk, &(struct unpacked){file->member, FORM_GZIP, core}, facts, depth);
    else
        visit(walk, core, file->member, facts, depth);
}

static void visit(struct unpacking *walk, struct stream *input, const char *member, struct facts *facts,
                  int depth)
{
    struct meter *meter = NEW(struct meter);
    *meter = (struct meter){.stream.produce = produce_metered, .input = input, .walk = walk};
    GUARD(stream_free) struct stream *stream = &meter->stream;
    struct unpacked file = {member, form_of(stream_peek(stream)), stream, facts};

    if (stream->state == STREAM_DAMAGED)
        report(walk, member, stream->error.message);
    else if (stream->state == STREAM_CUT && file.form == FORM_OTHER)
        report(walk, member, "cut short before anything in it can be read");
    else if (!form_is_streamed(file.form))
        walk->ended = !walk->visitor->file(walk->visitor->context, &file);
    else if (depth == UNPACK_MOST_DEPTH)
        report(walk, member, "too many containers, one within another");
    else if (form_has_members(file.form))
        visit_members(walk, &file, depth + 1);
    else if (file.form == FORM_APPORT)
        visit_report(walk, &file, facts, depth + 1);
    else
        visit_compressed(walk, &file, facts, depth + 1);
}

void unpack(struct stream *input, const struct facts *facts, const struct visitor *visitor)
{
    GUARD(facts_release) struct facts own = {0};
    facts_append(&own, facts);
    visit(&(struct unpacking){.visitor = visitor}, input, "", &own, 0);
}
