#include "host/capture/capture.h"

#include "analyzer/core/core.h"
#include "base/text.h"
#include "host/capture/extractor.h"
#include "host/probe/identity.h"
#include "ingest/containers/form.h"
#include "ingest/sidecar.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

/* The dying process holds its memory until the core is read, so speed counts for more than size. */
enum { BLOCK_BYTES = 1 << 20, LEVEL = 1, OUT_BYTES = 128 << 10 };

struct capture {
    const struct capture_options *options;
    struct dying dying;
    struct buffer sidecar;
    int64_t time;
    struct program_folder *program_folder;
    ZSTD_CCtx *compressor;
    uint8_t block[BLOCK_BYTES];
    size_t size; /* of the block; 0 at the end of the core */
};

static void offer_host_facts(const struct probe *probe, struct facts *facts)
{
    struct identity identity = probe_identity(probe, &facts->arena);
    facts_offer(facts, ORIGIN_METADATA, "host", probe->host);
    facts_offer(facts, ORIGIN_METADATA, "cpu_model", identity.cpu_model);
    facts_offer(facts, ORIGIN_METADATA, "kernel", identity.kernel);
    facts_offer(facts, ORIGIN_METADATA, "microcode", identity.microcode);
}

/* NULL after a warning: the core matters more than what is known of its host. */
static struct probe *open_probe(struct capture *capture)
{
    struct probe_options options = {capture->options->root,
                                    .cgroups = {&capture->dying.cgroup, capture->dying.cgroup != NULL}};
    struct error error;
    FOR_EACH (fact, &capture->options->flags->list)
        if (!strcmp(fact->key, "host"))
            options.host = fact->value;
    struct probe *probe = probe_new(&options, &error);
    if (!probe) {
        error_prefix(&error, "the host is not described");
        capture->options->warn(error.message);
    }
    return probe;
}

/* Writing the core causes pressure of its own, so the sample comes first, and waits in memory. */
static void look_around(struct capture *capture)
{
    GUARD(close) int root = kernel_folder(AT_FDCWD, capture->options->root ?: "/");
    dying_look(&capture->dying, root, capture->options->pid);
    GUARD(probe_free) struct probe *probe = open_probe(capture);
    GUARD(sample_release) struct sample sample = {0};
    GUARD(facts_release) struct facts facts = {0};
    if (probe) {
        probe_sample(probe, &sample);
        offer_host_facts(probe, &facts);
    }
    facts_offer_time(&facts, ORIGIN_METADATA, time_now());
    cgroup_offer_labels(capture->dying.cgroup, &facts);
    facts_append(&facts, capture->options->flags);
    capture->time = facts_time(&facts).value;
    sidecar_write(&facts, probe ? &sample : NULL, &capture->sidecar);
}

/* What was read before a failure is still worth keeping, so a failure is an end. */
static void read_block(struct capture *capture, int input)
{
    ssize_t got = 1;
    for (capture->size = 0; capture->size < BLOCK_BYTES && got > 0; capture->size += MAX(got, 0))
        got = TEMP_FAILURE_RETRY(read(input, capture->block + capture->size, BLOCK_BYTES - capture->size));
}

/* Where the process is gone, the notes that the kernel puts first still name it. */
static bool open_program_folder(struct capture *capture, struct error *error)
{
    GUARD(image_free) struct image *image = image_from_memory(capture->block, capture->size);
    GUARD(core_release) struct core core = {0};
    const char *program = capture->dying.program;
    if (!program && core_read_segments(&core, image, NULL) == OUTCOME_DONE &&
        core_read_notes(&core, NULL) == OUTCOME_DONE) {
        const struct mapping *entry = core_mapping(&core, core_auxv(&core, AT_ENTRY));
        program = entry ? path_base_name(entry->path) : core.command;
    }
    capture->program_folder =
        program_folder_open(capture->options->folder, program && *program ? program : "unknown",
                            &capture->options->limits, error);
    return capture->program_folder;
}

/* An empty `size` ends the frame. */
static bool compress_into(struct capture *capture, struct incoming *file, const void *bytes, size_t size,
                          struct error *error)
{
    uint8_t room[OUT_BYTES];
    ZSTD_inBuffer in = {bytes, size};
    size_t pending;
    do {
        ZSTD_outBuffer out = {room, sizeof room};
        pending = ZSTD_compressStream2(capture->compressor, &out, &in, size ? ZSTD_e_continue : ZSTD_e_end);
        if (ZSTD_isError(pending))
            return failure(error, "cannot compress it: %s", ZSTD_getErrorName(pending));
        if (out.pos && !incoming_write(file, room, out.pos, error))
            return false;
    } while (size ? in.pos < size : pending > 0);
    return true;
}

static bool keep(struct capture *capture, struct incoming *file, struct captured *result, struct error *error)
{
    if (!compress_into(capture, file, NULL, 0, error))
        return false;
    result->stored_bytes = incoming_size(file);
    result->path = must_copy(incoming_keep_crash(file, capture->time, capture->options->pid, error));
    return result->path;
}

/* It reads to the end whatever happens, for the extractor's sake. */
static bool store_core(struct capture *capture, int input, struct extractor *extractor,
                       struct captured *result, struct error *error)
{
    GUARD(incoming_free) struct incoming *file = NULL;
    if (!capture->options->specimen_only)
        file = incoming_new(capture->program_folder, STORED_CORE, &capture->sidecar, error);
    for (; capture->size; read_block(capture, input)) {
        result->core_bytes += capture->size;
        if (file && !compress_into(capture, file, capture->block, capture->size, error))
            incoming_free(TAKE(file));
        extractor_show(extractor, capture->block, capture->size);
    }
    close(input); /* the kernel now lets the process go, and it can be started again */
    return file && keep(capture, file, result, error);
}

static bool store_specimen(struct capture *capture, const struct extractor_report *report,
                           struct captured *result, struct error *error)
{
    if (!report->specimen.size)
        return failure(error, "no specimen could be cut: %s", report->error.message);
    ZSTD_CCtx_reset(capture->compressor, ZSTD_reset_session_only);
    result->is_specimen = true;
    GUARD(incoming_free)
    struct incoming *file = incoming_new(capture->program_folder, STORED_SPECIMEN, &capture->sidecar, error);
    return file && compress_into(capture, file, report->specimen.data, report->specimen.size, error) &&
           keep(capture, file, result, error);
}

static bool store(struct capture *capture, int input, struct captured *result, struct error *error)
{
    const struct capture_options *options = capture->options;
    GUARD(extractor_free) struct extractor *extractor = extractor_start();
    bool whole = store_core(capture, input, extractor, result, error);
    GUARD(extractor_report_release) struct extractor_report report;
    extractor_finish(extractor, &report);
    if (!whole && !options->specimen_only) {
        error_prefix(error, "the whole core is not kept");
        options->warn(error->message);
    }
    if (!whole && !store_specimen(capture, &report, result, error))
        return false;
    if (!options->no_binaries && !report.modules) {
        error_prefix(&report.error, "no binaries are saved");
        options->warn(report.error.message);
    }
    if (!options->no_binaries)
        result->binaries =
            binaries_save(capture->program_folder, &capture->dying, report.modules, options->warn);
    program_folder_trim(capture->program_folder);
    return true;
}

static bool begin(struct capture *capture, int input, struct error *error)
{
    if (isatty(input))
        return failure(error, "standard input is a terminal; pipe a core in");
    look_around(capture);
    fcntl(input, F_SETPIPE_SZ, BLOCK_BYTES);
    read_block(capture, input);
    if (form_of((struct block){capture->block, MIN(capture->size, STREAM_PEEK)}) != FORM_CORE)
        return failure(error, "standard input is %s",
                       capture->size ? "not a core dump, or is a packed one" : "empty");
    if (!(capture->compressor = ZSTD_createCCtx()))
        exit(EXIT_OUT_OF_MEMORY);
    ZSTD_CCtx_setParameter(capture->compressor, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(capture->compressor, ZSTD_c_checksumFlag, 1);
    return open_program_folder(capture, error);
}

bool capture(const struct capture_options *options, int input, struct captured *result, struct error *error)
{
    GUARD(free) struct capture *run = NEW(struct capture);
    run->options = options;
    run->dying.root = -1;
    run->sidecar.limit = 16 * MIB;
    *result = (struct captured){0};
    bool stored = begin(run, input, error) && store(run, input, result, error);
    ZSTD_freeCCtx(run->compressor);
    program_folder_close(run->program_folder);
    buffer_release(&run->sidecar);
    dying_release(&run->dying);
    return stored;
}
