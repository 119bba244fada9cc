#include "web/report.h"
#include "cli/population/flags.h"
#include "cli/terminal.h"
#include "rules/epidemiology/words.h"

enum { DEFAULT_LIMIT = 300, HIGHEST_LIMIT = 10000 };

static enum exit_status run(const struct invocation *call)
{
    int64_t limit = DEFAULT_LIMIT;
    struct report report = {.folder = flag_given(call, "out") ? flag_text(call, "out") : "report",
                            .options.redact = flag_given(call, "redact")};
    if (!flag_prices(call, &report.options.prices) || !flag_integer(call, "limit", 1, HIGHEST_LIMIT, &limit))
        return EXIT_USAGE;
    if (!*report.folder)
        return usage_error(call, "--out needs DIR");
    report.most_listed = (size_t)limit;

    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !report_write(store, &report, &error))
        return command_failed(&error);
    GUARD(free) char *overview = must_format("%s/index.html", report.folder);
    if (call->json)
        print_json(json_pack("{so sI sI}", "overview", text_json(overview), "written",
                             (json_int_t)report.written, "removed", (json_int_t)report.removed));
    else
        print_safe(stdout, "Wrote %zu pages; open %s\n", report.written, overview);
    return EXIT_DONE;
}

const struct command report_command = {
    .name = "report",
    .summary = "write HTML pages: an overview, and one for each cluster, label and host",
    .description =
        "Writes an overview, lists, and a page for each cluster, label, host and recent crash, as "
        "self-contained HTML that opens from disk. Pages of an earlier report in the folder are replaced or "
        "removed; other files are left alone. With prices, clusters are ranked by what they cost.",
    .flags = (const struct flag[]){{"out", "DIR", "the folder to write (default: report)"},
                                   {"limit", "N",
                                    "pages for the N foremost clusters, hosts and crashes (default: 300)"},
                                   {"redact", NULL, "leave out messages and words of process memory"},
                                   PRICE_FLAGS,
                                   {0}},
    .examples = "epicore report --out report\n"
                "epicore report --out /srv/www/crashes --cost-per-crash 12",
    .run = run,
};
