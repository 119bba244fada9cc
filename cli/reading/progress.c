#include "cli/reading/progress.h"

#include "base/text.h"
#include "cli/terminal.h"

#include <inttypes.h>

enum { MOST_COMPLAINTS = 200, BAR_COLUMNS = 30 };

static int64_t began, drawn_at;
static bool visible;
static size_t complaints;

void progress_show(size_t done, size_t total)
{
    static const char FULL[] = "##############################";
    int64_t now = time_monotonic();
    began = began ?: now;
    if (now - drawn_at < SECOND / 10)
        return;
    drawn_at = now;
    size_t width = terminal_width(stderr);
    if (!width)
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
    if (visible)
        fputs("\r\x1b[K", stderr);
    visible = false;
}

void progress_warn(const char *message)
{
    progress_clear();
    if (++complaints <= MOST_COMPLAINTS)
        complain("%s%s", message, complaints == MOST_COMPLAINTS ? " (no more are shown)" : "");
}

void progress_failure(const struct failure *failure)
{
    GUARD(free) char *message = must_format("%s: %s", failure->source, failure->reason);
    progress_warn(message);
}

struct size_text size_text(uint64_t bytes)
{
    struct size_text size;
    int unit = 0;
    while (unit < 5 && bytes >> 10 * (unit + 1))
        unit++;
    if (unit)
        snprintf(size.text, sizeof size.text, "%.1f %ciB", (double)bytes / (double)((uint64_t)1 << 10 * unit),
                 " KMGTP"[unit]);
    else
        snprintf(size.text, sizeof size.text, "%d B", (int)bytes);
    return size;
}

static void advise(const struct tally *tally)
{
    if (tally->lacking_symbols)
        complain("symbols are lacking for %" PRId64
                 " crash%s; see 'epicore symbols missing', then run 'epicore "
                 "reanalyze --symbols DIR'",
                 tally->lacking_symbols, tally->lacking_symbols == 1 ? "" : "es");
    if (tally->unmatched)
        complain("no --path-pattern fits %" PRId64 " path%s; --dry-run shows what is read from each",
                 tally->unmatched, plural(tally->unmatched));
}

void print_tally(const struct tally *tally, enum tally_kind kind, bool json)
{
    size_t first = kind == TALLY_OF_SPECIMENS; /* they add no crash */
    const struct {
        const char *key, *words;
        int64_t count;
    } counts[] = {
        {"added", "added", tally->added},
        {"improved", "improved", tally->improved},
        {"unchanged", "unchanged", tally->unchanged},
        {"deleted", "deleted before", tally->deleted},
        {"seen", "read before", tally->seen},
        {"passed_over", kind == TALLY_OF_INPUTS ? "passed over" : "without a specimen", tally->passed_over},
        {"too_old", "too old", tally->too_old},
        {"left", "left for a later run", tally->left},
        {"failed", "failed", tally->failures},
        {"new_clusters", tally->new_clusters == 1 ? "new cluster" : "new clusters", tally->new_clusters},
        {"lacking_symbols", NULL, tally->lacking_symbols},
        {"bytes_fetched", NULL, tally->bytes_fetched},
    };
    json_t *object = json ? json_object() : NULL;
    progress_clear();
    for (size_t i = first; i < COUNT_OF(counts); i++) {
        if (json)
            json_object_set_new(object, counts[i].key, json_integer(counts[i].count));
        else if (counts[i].words && (counts[i].count || i == first))
            printf("%s%" PRId64 " %s", i > first ? ", " : "", counts[i].count, counts[i].words);
    }
    if (json)
        print_json(object);
    else if (tally->bytes_fetched)
        printf("; %s fetched\n", size_text(tally->bytes_fetched).text);
    else
        putchar('\n');
    fflush(stdout);
    advise(tally);
    began = 0;
    complaints = 0;
}
