#include "host/capture/extractor.h"

#include "analyzer/analyzer.h"
#include "analyzer/process/process.h"
#include "base/system/file.h"
#include "ingest/child/sandbox.h"
#include "ingest/child/sieve.h"
#include "net/url.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 30000, BLOCK_BYTES = 256 << 10 };

struct extractor {
    pid_t pid;
    int line; /* negative once it has been given up */
};

struct line_stream {
    struct stream stream;
    uint8_t block[BLOCK_BYTES];
};

static struct block read_block(struct stream *stream)
{
    uint8_t *block = ((struct line_stream *)stream)->block;
    ssize_t got = recv(STDIN_FILENO, block, BLOCK_BYTES, MSG_WAITALL);
    return got > 0 ? (struct block){block, got} : stream_end(stream, STREAM_ENDED);
}

static json_t *list_modules(struct image *image)
{
    GUARD(process_release) struct process process = {0};
    if (process_open(&process, image, NULL) != OUTCOME_DONE)
        return NULL;
    process_list_modules(&process);
    json_t *modules = json_array();
    FOR_EACH (module, &process.modules) {
        if (module->is_vdso || !module->path)
            continue;
        const char *path = url_encode(&process.arena, module->path, "/");
        json_array_insert_new(modules, module == process.program ? 0 : json_array_size(modules),
                              json_pack("{ss ss*}", "path", path, "build_id", module->build_id));
    }
    return modules;
}

/* The report is one line of JSON, followed by the specimen. */
static _Noreturn void extractor_main(int line)
{
    struct line_stream *input = NEW(struct line_stream);
    struct buffer specimen = {.limit = SPECIMEN_MOST_BYTES};
    struct sieve sieve = {0};
    struct error error = {"its headers are cut short or make no sense"};
    json_t *report = json_object();
    dup2(line, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    input->stream.produce = read_block;
    analyzer_load_libraries();
    if (sandbox_enter(SANDBOX_DESCRIPTORS, GIB, &error) && sieve_pass(&sieve, &input->stream, &error)) {
        image_settle(sieve.image);
        json_object_set_new(report, "modules", list_modules(sieve.image));
        if (analyzer_specimen(sieve.image, &specimen, &error) != OUTCOME_DONE)
            specimen.size = 0;
    }
    json_object_set_new(report, "error", json_string(error.message));
    _exit(json_dumpfd(report, STDIN_FILENO, JSON_COMPACT) || !fd_write_all(STDIN_FILENO, "\n", 1) ||
          !fd_write_all(STDIN_FILENO, specimen.data, specimen.size));
}

struct extractor *extractor_start(void)
{
    int ends[2], room = 4 * BLOCK_BYTES;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return NULL;
    setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
    json_object_seed(0); /* it opens a device, which the child cannot */
    pid_t pid = fork();
    if (!pid)
        extractor_main(ends[1]);
    close(ends[1]);
    if (pid < 0)
        return close(ends[0]), NULL;
    struct extractor *extractor = NEW(struct extractor);
    *extractor = (struct extractor){pid, ends[0]};
    return extractor;
}

static void give_up(struct extractor *extractor)
{
    kill(extractor->pid, SIGKILL);
    close_guard(&extractor->line);
    extractor->line = -1;
}

void extractor_free(struct extractor *extractor)
{
    if (!extractor)
        return;
    give_up(extractor);
    TEMP_FAILURE_RETRY(waitpid(extractor->pid, NULL, 0));
    free(extractor);
}

static bool is_ready(const struct extractor *extractor, short event)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){extractor->line, event}, 1, PATIENCE_MILLISECONDS)) > 0;
}

void extractor_show(struct extractor *extractor, const void *bytes, size_t size)
{
    for (size_t done = 0; extractor && extractor->line >= 0 && done < size;) {
        ssize_t put =
            send(extractor->line, (const char *)bytes + done, size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (put >= 0)
            done += put;
        else if (errno != EAGAIN || !is_ready(extractor, POLLOUT))
            give_up(extractor);
    }
}

static bool collect(struct extractor *extractor, struct buffer *answer)
{
    char chunk[16384];
    ssize_t got = -1;
    if (!extractor || extractor->line < 0 || shutdown(extractor->line, SHUT_WR))
        return false;
    while (is_ready(extractor, POLLIN) && (got = read(extractor->line, chunk, sizeof chunk)) > 0)
        if (!buffer_append(answer, chunk, got))
            return false;
    return !got;
}

void extractor_finish(struct extractor *extractor, struct extractor_report *report)
{
    GUARD(buffer_release) struct buffer answer = {.limit = 2 * SPECIMEN_MOST_BYTES};
    *report = (struct extractor_report){.specimen.limit = SPECIMEN_MOST_BYTES};
    const char *end = collect(extractor, &answer) ? memchr(buffer_text(&answer), '\n', answer.size) : NULL;
    GUARD(json_decref) json_t *head = end ? json_loadb(answer.data, end - answer.data, 0, NULL) : NULL;
    error_set(&report->error, "%s", json_member_text(head, "error") ?: "the process that read it failed");
    if (!head)
        return;
    report->modules = json_incref(json_object_get(head, "modules"));
    buffer_append(&report->specimen, end + 1, answer.data + answer.size - end - 1);
}

void extractor_report_release(struct extractor_report *report)
{
    json_decref(report->modules);
    buffer_release(&report->specimen);
}
