#include "ingest/child/packed.h"

#include "ingest/child/examine.h"
#include "ingest/child/sieve.h"
#include "ingest/child/source.h"
#include "ingest/containers/unpack.h"
#include "ingest/symbols/package.h"
#include "ingest/symbols/wants.h"
#include "record/facts/companions.h"

enum { MOST_CORES = 20000, MOST_FAILURES = 1000, MOST_FILES = 10 * 1000 * 1000, MOST_PASSES = 12 };
/* While cores that wait for another pass hold this much, no new one is begun. */
#define MOST_WAITING_BYTES (48 * MIB)
#define MOST_COMPANION_BYTES (32 * MIB)

/* The finding of an archive's member is held back, in its packed form, since its binaries and companions may
 * follow it. */
struct packed_core {
    size_t ordinal; /* among the files */
    const char *member;
    struct block facts, finding;
    size_t binaries_before;
    struct sieve sieve; /* its image is NULL once the core is done with */
};

struct packed_reading {
    struct child *child;
    const struct input *input;
    struct arena arena;
    VECTOR(struct packed_core) cores;
    struct map companions; /* a struct block for each member */
    uint64_t companion_bytes, waiting_bytes;
    size_t binaries, failures, waiting;
    size_t ordinal, first_unseen, next_core; /* where this pass is */
    bool seen_all, put_off;
};

static void fail(struct packed_reading *reading, const char *member, const char *reason, bool transient)
{
    GUARD(free) char *source = must_format("%s%s", reading->input->source, member);
    if (reading->failures++ < MOST_FAILURES)
        child_report_failure(reading->child, source, reason, transient);
}

static struct block keep_copy(struct packed_reading *reading, const struct buffer *bytes)
{
    return (struct block){(uint8_t *)arena_copy_span(&reading->arena, bytes->data, bytes->size), bytes->size};
}

static void drop_image(struct packed_core *core)
{
    image_free(TAKE(core->sieve.image));
}

static void add_companions(struct packed_reading *reading, const char *member, struct facts *facts)
{
    GUARD(vector_release) text_list names = {0};
    const char *name = strrchr(member, '#') + 1;
    companion_paths(&facts->arena, name, &names);
    FOR_EACH (each, &names) {
        const char *path = arena_format(&facts->arena, "%.*s%s", (int)(name - member), member, *each);
        const struct block *text = map_get(&reading->companions, path, strlen(path));
        struct error error;
        if (text && !companion_read(facts, *each, (const char *)text->bytes, text->size, &error))
            fail(reading, path, error.message, false);
    }
}

static void report_core(struct packed_reading *reading, const struct packed_core *core,
                        struct finding finding)
{
    GUARD(facts_release) struct facts facts = {0};
    struct cursor packed_facts = cursor_over(core->facts.bytes, core->facts.size);
    take_facts(&packed_facts, &facts);
    if (*core->member)
        add_companions(reading, core->member, &facts);
    if (!reading->child->options.specimens)
        finding.specimen = (struct block){0};
    finding.record->source =
        record_text(finding.record, arena_format(&facts.arena, "%s%s", reading->input->source, core->member));
    facts_apply(&facts, finding.record);
    child_report(reading->child, &finding);
    child_show_progress(reading->child);
}

/* False if the core needs another pass. */
static bool pass_over(struct packed_reading *reading, struct packed_core *core, struct stream *stream)
{
    struct examination examination = {
        .folder = reading->input->folder, .symbols_may_follow = *core->member, .bytes_are_expensive = true};
    enum outcome outcome = OUTCOME_FAILED;
    if (sieve_pass(&core->sieve, stream, &examination.error)) {
        examination.image = core->sieve.image;
        outcome = examine(reading->child, &examination);
    }
    if (outcome == OUTCOME_NEEDS_BYTES && core->sieve.passes < MOST_PASSES)
        return false;
    GUARD(record_free) struct record *record = examination.finding.record;
    GUARD(buffer_release) struct buffer packed = {.limit = CHANNEL_MOST_BYTES};
    if (record && !*core->member)
        report_core(reading, core, examination.finding);
    else if (record)
        put_finding(&packed, &examination.finding);
    else
        fail(reading, core->member,
             outcome == OUTCOME_FAILED ? examination.error.message
                                       : "it needs too many passes; unpack it first",
             false);
    core->finding = keep_copy(reading, &packed);
    core->binaries_before = reading->binaries;
    drop_image(core);
    return true;
}

static void read_core(struct packed_reading *reading, struct packed_core *core, struct stream *stream)
{
    reading->waiting -= core->sieve.image != NULL;
    reading->waiting_bytes -= core->sieve.kept;
    if (!pass_over(reading, core, stream)) {
        reading->waiting++;
        reading->waiting_bytes += core->sieve.kept;
    }
}

static void begin_core(struct packed_reading *reading, const struct unpacked *file, size_t ordinal)
{
    GUARD(buffer_release) struct buffer facts = {.limit = CHANNEL_MOST_BYTES};
    put_facts(&facts, file->facts);
    struct packed_core *core = vector_add(&reading->cores);
    *core =
        (struct packed_core){ordinal, arena_copy(&reading->arena, file->member), keep_copy(reading, &facts)};
    read_core(reading, core, file->stream);
}

static bool save_binary(struct packed_reading *reading, const struct unpacked *file, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *path = member_save(file, &reading->child->options.cache, &arena, error);
    if (!path)
        return false;
    analyzer_add_symbols(reading->child->analyzer, path);
    reading->binaries++;
    return true;
}

static void save_companion(struct packed_reading *reading, const struct unpacked *file)
{
    GUARD(buffer_release) struct buffer text = {.limit = COMPANION_MOST_BYTES};
    if (reading->companion_bytes > MOST_COMPANION_BYTES || !stream_collect(file->stream, &text))
        return;
    struct block *held = arena_allocate(&reading->arena, 1, sizeof *held);
    *held = keep_copy(reading, &text);
    map_add(&reading->companions, file->member, strlen(file->member))->value = held;
    reading->companion_bytes += text.size + strlen(file->member);
}

static bool meet_file(struct packed_reading *reading, const struct unpacked *file, size_t ordinal)
{
    struct error error;
    if (ordinal >= MOST_FILES || (file->form == FORM_CORE && reading->cores.count >= MOST_CORES)) {
        fail(reading, "", "more than 20,000 cores or 10 million files; the rest were not read", false);
        return false;
    }
    if (file->form == FORM_CORE && reading->waiting_bytes > MOST_WAITING_BYTES) {
        reading->put_off = true;
        return false;
    }
    reading->first_unseen = ordinal + 1;
    if (file->form == FORM_CORE)
        begin_core(reading, file, ordinal);
    else if (*file->member && member_has_symbols(file) && !save_binary(reading, file, &error))
        fail(reading, file->member, error.message, true);
    else if (*file->member && file->form == FORM_OTHER && companion_possible(member_name(file->member)))
        save_companion(reading, file);
    return true;
}

static bool visit_file(void *context, const struct unpacked *file)
{
    struct packed_reading *reading = context;
    size_t ordinal = reading->ordinal++;
    if (ordinal >= reading->first_unseen)
        return !reading->seen_all && meet_file(reading, file, ordinal);
    struct packed_core *core =
        reading->next_core < reading->cores.count ? &reading->cores.items[reading->next_core] : NULL;
    if (core && core->ordinal == ordinal) {
        reading->next_core++;
        if (core->sieve.image)
            read_core(reading, core, file->stream);
    }
    return !reading->seen_all || reading->waiting;
}

static void visit_damage(void *context, const char *member, const char *reason)
{
    struct packed_reading *reading = context;
    if (reading->ordinal++ < reading->first_unseen)
        return;
    reading->first_unseen = reading->ordinal;
    fail(reading, member, reason, false);
}

static void visit_progress(void *context)
{
    child_show_progress(((struct packed_reading *)context)->child);
}

static size_t passes_made(const struct packed_reading *reading)
{
    size_t passes = 0;
    FOR_EACH (core, &reading->cores)
        passes += core->sieve.passes;
    return passes;
}

static void make_passes(struct packed_reading *reading, int fd)
{
    for (size_t before = SIZE_MAX;
         (reading->waiting || !reading->seen_all) && passes_made(reading) != before;) {
        GUARD(stream_free) struct stream *source = source_stream(reading->child, reading->input, fd);
        before = passes_made(reading);
        reading->ordinal = reading->next_core = 0;
        reading->put_off = false;
        unpack(source, &reading->input->facts,
               &(struct visitor){visit_file, visit_damage, visit_progress, reading});
        reading->seen_all = !reading->put_off;
    }
    if (reading->waiting)
        fail(reading, "", "it changed while it was being read", true);
}

/* A specimen does not depend on symbols, so binaries that came after their core need no second pass. */
static void examine_again(struct packed_reading *reading, struct finding *finding)
{
    GUARD(buffer_release) struct buffer specimen = {.limit = SPECIMEN_MOST_BYTES};
    if (!specimen_decompress(finding->specimen, &specimen))
        return;
    GUARD(image_free) struct image *image = image_from_memory(specimen.data, specimen.size);
    struct examination examination = {image};
    if (examine(reading->child, &examination) != OUTCOME_DONE)
        return;
    record_inherit_copy(examination.finding.record, finding->record);
    record_free(finding->record);
    finding->record = examination.finding.record;
    finding->quota_key = examination.finding.quota_key;
}

static void report_held_core(struct packed_reading *reading, const struct packed_core *core)
{
    GUARD(arena_release) struct arena arena = {0};
    struct cursor packed = cursor_over(core->finding.bytes, core->finding.size);
    struct finding finding;
    take_finding(&packed, &arena, &finding);
    if (!finding.record)
        return;
    if (reading->binaries > core->binaries_before && finding.specimen.size &&
        record_lacks_lines(finding.record))
        examine_again(reading, &finding);
    report_core(reading, core, finding);
    record_free(finding.record);
}

static void release(struct packed_reading *reading)
{
    FOR_EACH (core, &reading->cores)
        drop_image(core);
    vector_release(&reading->cores);
    map_release(&reading->companions);
    arena_release(&reading->arena);
}

void packed_read(struct child *child, const struct input *input, int fd)
{
    struct packed_reading reading = {child, input};
    make_passes(&reading, fd);
    /* A specimen may lack threads and variables, so for those the cores are read again, with the binaries
     * known. */
    const struct analyzer_options *options = &child->options.analyzer;
    if ((options->all_threads || options->variables) && reading.cores.count &&
        reading.binaries > reading.cores.items[0].binaries_before) {
        release(&reading);
        reading = (struct packed_reading){child, input, .failures = MOST_FAILURES};
        make_passes(&reading, fd);
        reading.binaries = 0;
    }
    FOR_EACH (core, &reading.cores)
        if (core->finding.size)
            report_held_core(&reading, core);
    release(&reading);
}
