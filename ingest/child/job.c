#include "ingest/child/job.h"

#include "base/system/file.h"
#include "ingest/child/examine.h"
#include "ingest/child/packed.h"
#include "ingest/child/source.h"
#include "ingest/sidecar.h"
#include "record/facts/collectors.h"
#include "record/facts/companions.h"

#include <errno.h>
#include <fcntl.h>

/* After so many rounds of fetching, only what the analysis itself needs is asked for. */
enum { PATIENT_ROUNDS = 8 };

struct child_job {
    struct child *child;
    struct input *input;
    int fd; /* negative unless the input is a local file */
    uint64_t size;
    enum form form;
    range_list wanted;
};

static bool fail(struct child_job *job, const char *reason, bool transient)
{
    child_report_failure(job->child, job->input->source, reason, transient);
    return false;
}

static bool open_input(struct child_job *job)
{
    struct input *input = job->input;
    if (!input->location) {
        job->size = input->version.size.known ? (uint64_t)input->version.size.value : IMAGE_SIZE_UNKNOWN;
        job->form = input->pieces.count ? form_of(input->pieces.items[0].bytes) : FORM_OTHER;
        return true;
    }
    struct stat status;
    uint8_t head[STREAM_PEEK];
    job->fd = file_open_regular(input->location, &status);
    /* Allowed only to the owner and root. It spares the file system a write for each core. */
    if (job->fd >= 0)
        fcntl(job->fd, F_SETFL, O_NOATIME);
    ssize_t got = job->fd < 0 ? -1 : fd_read_at(job->fd, head, sizeof head, 0);
    if (got < 0)
        return fail(job, errno == ENOENT ? "it vanished before it was read" : strerror(errno), true);
    job->size = status.st_size;
    job->form = form_of((struct block){head, got});
    facts_from_xattrs(&input->facts, job->fd);
    return true;
}

static void read_companion(struct child_job *job, const struct companion *companion)
{
    GUARD(buffer_release) struct buffer text = {.limit = COMPANION_MOST_BYTES};
    struct error error;
    if (!companion->location && !companion->text.bytes && !companion->text.size)
        return;
    if (!companion_text(companion, &text, &error) ||
        !companion_read(&job->input->facts, companion->source, buffer_text(&text), text.size, &error))
        child_report_failure(job->child, companion->source, error.message, false);
}

static void report_facts(struct child_job *job)
{
    GUARD(record_free) struct record *record = record_new();
    record->source = record_text(record, job->input->source);
    facts_apply(&job->input->facts, record);
    child_report(job->child, &(struct finding){record});
}

static struct image *image_of(const struct child_job *job)
{
    /* Or the kernel reads far ahead of each page that is wanted. */
    if (job->fd >= 0 && job->size > INPUT_SMALL_BYTES)
        posix_fadvise(job->fd, 0, 0, POSIX_FADV_RANDOM);
    if (job->fd >= 0)
        return image_from_file(job->fd, job->size);
    struct image *image = image_sparse(job->size);
    FOR_EACH (piece, &job->input->pieces)
        if (!image_add(image, piece->offset, piece->bytes.bytes, piece->bytes.size))
            break;
    return image;
}

static void read_core(struct child_job *job)
{
    GUARD(image_free) struct image *image = image_of(job);
    struct examination examination = {image, job->input->folder,
                                      .bytes_are_expensive = job->input->rounds >= PATIENT_ROUNDS};
    enum outcome outcome = examine(job->child, &examination);
    GUARD(record_free) struct record *record = examination.finding.record;
    if (image_read_error(image)) {
        errno = image_read_error(image);
        fail(job, errno == ESTALE ? "it shrank while it was being read" : strerror(errno), true);
    } else if (record) {
        record->source = record_text(record, job->input->source);
        facts_apply(&job->input->facts, record);
        child_report(job->child, &examination.finding);
    } else if (outcome == OUTCOME_NEEDS_BYTES && image_incomplete(image)) {
        image_take_wanted(image, &job->wanted);
    } else {
        fail(job, outcome == OUTCOME_FAILED ? examination.error.message : "the analysis did not finish",
             false);
    }
}

static void read_input(struct child_job *job)
{
    struct input *input = job->input;
    if (!open_input(job) || (job->form != FORM_CORE && !form_is_streamed(job->form)))
        return;
    FOR_EACH (companion, &input->companions)
        read_companion(job, companion);
    uint64_t held = job->fd < 0 ? source_bytes_held(input) : job->size;
    if (job->child->options.survey)
        report_facts(job);
    else if (job->form == FORM_CORE && !input->forwards_only)
        read_core(job);
    else if (held < job->size && job->size <= INPUT_SMALL_BYTES && !input->forwards_only)
        *vector_add(&job->wanted) = (struct range){held, job->size - held};
    else
        packed_read(job->child, input, job->fd);
}

void job_run(struct child *child, struct input *input)
{
    struct child_job job = {.child = child, .input = input, .fd = -1};
    read_input(&job);
    if (job.wanted.count)
        put_ranges(channel_begin(&child->jobs, MESSAGE_RANGES), &job.wanted);
    else
        put_number(channel_begin(&child->jobs, MESSAGE_FINISHED), job.form);
    channel_end(&child->jobs);
    vector_release(&job.wanted);
    close_guard(&job.fd);
}
