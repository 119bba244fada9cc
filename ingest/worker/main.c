#include "ingest/worker/main.h"

#include "ingest/worker/job.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Where seccomp is not to be had, the worker still has no reason to use the network, and no credentials. */
static void forbid_sockets(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(steps), steps});
}

static void limit_memory(uint64_t bytes UNUSED)
{
#ifndef EPICORE_SANITIZED
    /* Mapped debug files do not count as data. */
    setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
    /* Each core frees what the next one allocates: keep it, and spare the page faults. */
    mallopt(M_MMAP_THRESHOLD, 8 * MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
#endif
}

/* False if the parent has died already. */
static bool confine(void)
{
    closefrom(ANSWERS_FD + 1); /* libcurl and libnats leave their connections open across an exec */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "epicore-worker");
    /* A terminal and systemd signal the whole group; stopping is the parent's decision. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the names in archives */
    forbid_sockets();
    return poll(&(struct pollfd){ANSWERS_FD, POLLRDHUP}, 1, 0) == 0;
}

static void run_job(struct worker *worker, struct cursor *body)
{
    GUARD(input_free) struct input *input = take_input(body);
    if (!input->names_only) {
        job_run(worker, input);
        return;
    }
    struct analyzer_options frugal = worker->options.analyzer;
    struct analyzer *usual = worker->analyzer;
    frugal.most_debug_bytes = 1;
    worker->analyzer = analyzer_new(&frugal);
    job_run(worker, input);
    analyzer_free(worker->analyzer);
    worker->analyzer = usual;
    map_release(&worker->asked);
    map_release(&worker->offered);
}

static void obey(struct worker *worker, struct message *message)
{
    if (message->type == MESSAGE_JOB) {
        run_job(worker, &message->body);
    } else if (message->type == MESSAGE_RESCAN) {
        analyzer_rescan_symbols(worker->analyzer);
        map_release(&worker->asked);
        worker_forget_sated(worker);
    }
}

static void release(struct worker *worker)
{
    analyzer_free(worker->analyzer);
    specimen_compressor_release(&worker->compressor);
    buffer_release(&worker->specimen);
    map_release(&worker->sated);
    map_release(&worker->asked);
    map_release(&worker->offered);
    channel_release(&worker->jobs);
    channel_release(&worker->answers);
    vector_release(&worker->options.analyzer.symbols);
    arena_release(&worker->arena);
}

int worker_main(inquiry_handler *answer_inquiry)
{
    struct worker worker = {.jobs = channel_over(JOBS_FD),
                            .answers = channel_over(ANSWERS_FD),
                            .specimen.limit = SPECIMEN_MOST_BYTES};
    struct message message;
    bool called = confine() && channel_await(&worker.jobs, &message);
    if (called && message.type == MESSAGE_INQUIRY) {
        answer_inquiry(&worker.jobs, &message.body);
    } else if (called && message.type == MESSAGE_SETUP) {
        take_options(&message.body, &worker.arena, &worker.options);
        /* The binaries in an uploaded archive are uploads too. */
        worker.options.cache.vault = worker.options.analyzer.foreign ? worker.options.analyzer.vault : NULL;
        limit_memory(worker.options.memory_limit);
        worker.analyzer = analyzer_new(&worker.options.analyzer);
        while (channel_send(&worker.jobs, true) && channel_await(&worker.jobs, &message))
            obey(&worker, &message);
    }
    release(&worker);
    return EXIT_SUCCESS;
}
