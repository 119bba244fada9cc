#include "ingest/child/main.h"

#include "base/system/file.h"
#include "ingest/child/job.h"
#include "ingest/child/sandbox.h"

#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Emulators lack seccomp. There a user's own cores are still read, with a warning, but no upload is. */
static bool confine(const struct child_options *options)
{
    struct error error;
    if (sandbox_enter(SANDBOX_FILES, options->memory_limit, &error))
        return true;
    fprintf(stderr, "epicore: %s; %s\n", error.message,
            options->analyzer.foreign ? "uploads are not read without it" : "going on without it");
    return !options->analyzer.foreign;
}

/* False if the parent has died already. */
static bool detach(void)
{
    closefrom(ANSWERS_FD + 1); /* libcurl and libnats leave their connections open across an exec */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "epicore-child");
    /* A terminal and systemd signal the whole group; stopping is the parent's decision. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the names in archives */
    allow_many_open_files();        /* for the builds that it keeps */
    /* Each core frees what the next one allocates: keep it, and spare the page faults. */
    mallopt(M_MMAP_THRESHOLD, 8 * MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
    return poll(&(struct pollfd){ANSWERS_FD, POLLRDHUP}, 1, 0) == 0;
}

static void run_job(struct child *child, struct cursor *body)
{
    GUARD(input_free) struct input *input = take_input(body);
    if (!input->names_only) {
        job_run(child, input);
        return;
    }
    struct analyzer_options frugal = child->options.analyzer;
    struct analyzer *usual = child->analyzer;
    frugal.most_debug_bytes = 1;
    child->analyzer = analyzer_new(&frugal);
    child->packages = NO_PACKAGES_OFFERED;
    job_run(child, input);
    analyzer_free(child->analyzer);
    child->analyzer = usual;
    child->packages = NO_PACKAGES_OFFERED;
    map_release(&child->asked);
    map_release(&child->offered);
}

static void obey(struct child *child, struct message *message)
{
    if (message->type == MESSAGE_JOB) {
        run_job(child, &message->body);
    } else if (message->type == MESSAGE_RESCAN) {
        analyzer_rescan_symbols(child->analyzer);
        child->packages = NO_PACKAGES_OFFERED;
        map_release(&child->asked);
        child_forget_full_quotas(child);
    }
}

static void release(struct child *child)
{
    analyzer_free(child->analyzer);
    specimen_compressor_release(&child->compressor);
    buffer_release(&child->specimen);
    map_release(&child->full_quotas);
    map_release(&child->asked);
    map_release(&child->offered);
    channel_release(&child->jobs);
    channel_release(&child->answers);
    vector_release(&child->options.analyzer.symbols);
    arena_release(&child->arena);
}

int child_main(inquiry_handler *answer_inquiry)
{
    struct child child = {.jobs = channel_over(JOBS_FD),
                          .answers = channel_over(ANSWERS_FD),
                          .specimen.limit = SPECIMEN_MOST_BYTES};
    struct message message;
    bool called = detach() && channel_await(&child.jobs, &message);
    if (called && message.type == MESSAGE_INQUIRY && confine(&child.options)) {
        answer_inquiry(&child.jobs, &message.body);
    } else if (called && message.type == MESSAGE_SETUP) {
        take_options(&message.body, &child.arena, &child.options);
        /* The binaries in an uploaded archive are uploads too. */
        child.options.cache.symbol_store =
            child.options.analyzer.foreign ? child.options.analyzer.symbol_store : NULL;
        if (!confine(&child.options))
            _exit(EXIT_UNCONFINED);
        child.analyzer = analyzer_new(&child.options.analyzer);
        while (channel_send(&child.jobs, true) && channel_await(&child.jobs, &message))
            obey(&child, &message);
    }
    release(&child);
    return EXIT_SUCCESS;
}
