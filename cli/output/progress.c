#include "cli/output/progress.h"

#include "base/time.h"
#include "cli/output/terminal.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { MOST_WARNINGS = 200, BAR_COLUMNS = 30 };

static int64_t began, drawn_at;
static atomic_bool visible;
static atomic_size_t warnings;

void progress_show(size_t done, size_t total)
{
    static const char FULL[] = "##############################";
    int64_t now = time_monotonic();
    began = began ?: now;
    if (now - drawn_at < SECOND / 10)
        return;
    drawn_at = now;
    size_t width = terminal_width(stderr);
    if (!width || !total)
        return;
    char line[160];
    int length = snprintf(line, sizeof line, "[%-*.*s] %zu/%zu", BAR_COLUMNS,
                          (int)(BAR_COLUMNS * done / total), FULL, done, total);
    double seconds = (double)(now - began) / SECOND;
    if (done && seconds > 0.5) {
        int64_t left = (int64_t)(seconds * (double)(total - done) / (double)done);
        snprintf(line + length, sizeof line - length, "  %.0f/s  %" PRId64 ":%02d left",
                 (double)done / seconds, left / 60, (int)(left % 60));
    }
    fprintf(stderr, "\r%.*s\x1b[K", (int)width - 1, line);
    visible = true;
}

void progress_clear(void)
{
    if (atomic_exchange(&visible, false))
        fputs("\r\x1b[K", stderr);
}

void progress_warn(const char *message)
{
    size_t count = ++warnings;
    progress_clear();
    if (count <= MOST_WARNINGS)
        complain("%s%s", message, count == MOST_WARNINGS ? " (no more are shown)" : "");
}

void progress_failure(const struct failure *failure)
{
    GUARD(free) char *message = must_format("%s: %s", failure->source, failure->reason);
    progress_warn(message);
}

void progress_end_round(void)
{
    progress_clear();
    began = 0;
    warnings = 0;
}
