#include "web/report.h"
#include "cli/flags/population.h"
#include "cli/flags/source_code.h"
#include "cli/output/summary.h"
#include "cli/output/terminal.h"

#include <sys/stat.h>

enum { DEFAULT_LIMIT = 300, HIGHEST_LIMIT = 10000 };

static enum exit_status run(const struct invocation *call)
{
    int64_t limit = DEFAULT_LIMIT;
    struct report report = {.folder = flag_text(call, "out") ?: "report"};
    if (!flag_excludes(call, "redact", "show-memory") || !flag_prices(call, &report.options.prices) ||
        !flag_integer(call, "limit", 1, HIGHEST_LIMIT, &limit))
        return EXIT_USAGE;

    if (flag_given(call, "redact"))
        report.options.disclosure = DISCLOSE_REDACTED;
    if (flag_given(call, "show-memory")) {
        report.options.disclosure = DISCLOSE_ALL;
        umask(0077);
    }
    GUARD(arena_release) struct arena arena = {0};
    if (!flag_source_code(call, &arena, &report.options.source_code))
        return EXIT_USAGE;
    report.most_listed = (size_t)limit;

    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !report_write(store, &report, &error))
        return command_failed(&error);
    GUARD(free) char *overview = must_format("%s/index.html", report.folder);
    GUARD(free) char *remark = must_format("; open %s", overview);
    print_summary(call->json,
                  COUNTS({"written", (int64_t)report.written, "page", "written"},
                         {"removed", (int64_t)report.removed, NULL, "removed"}),
                  remark, json_pack("{so}", "overview", json_of_bytes(overview)));
    return EXIT_DONE;
}

const struct command report_command = {
    .name = "report",
    .summary = "write HTML pages: an overview, and one for each cluster, label and host",
    .description =
        "Writes an overview, lists, and a page for each cluster, label, host and recent crash, as "
        "self-contained HTML that opens from disk. Pages of an earlier report in the folder are replaced or "
        "removed; other files are left alone. With prices, clusters are ranked by what they cost.",
    .flags =
        (const struct flag[]){
            {"out", "DIR", "the folder to write (default: report)"},
            {"limit", "N", "pages for the N foremost clusters, hosts and crashes (default: 300)"},
            {"redact", NULL, "leave out messages, and even the words of memory that are evidence"},
            {"show-memory", NULL, "show every register and word of memory, in files for their owner alone"},
            PRICE_FLAGS,
            SOURCE_CODE_FLAGS,
            {0}},
    .examples = "epicore report --out report\n"
                "epicore report --out /srv/www/crashes --cost-per-crash 12",
    .run = run,
};
