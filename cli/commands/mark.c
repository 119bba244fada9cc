#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "rules/epidemiology/inventory/inventory.h"
#include "rules/epidemiology/words.h"

static enum exit_status run(const struct invocation *call)
{
    const char *host = call->arguments.items[0], *word = call->arguments.items[1];
    const char *kind = text_equal(word, "none") ? NULL : word;
    int64_t time = time_now();
    if (kind && !text_equal(kind, "drained") && !text_equal(kind, "repaired"))
        return usage_error(call, "the mark is 'drained', 'repaired' or 'none', not '%s'", word);
    if (!flag_time(call, "at", &time))
        return EXIT_USAGE;
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !inventory_mark(store, host, kind, time, flag_text(call, "note"), &error))
        return command_failed(&error);
    if (call->json)
        print_json(json_pack("{so so so}", "host", text_json(host), "mark", text_json(kind), "time",
                             kind ? time_json(time) : json_null()));
    else if (kind)
        print_safe(stdout, "%s is marked %s, and starts afresh on %s\n", host, kind, date_of(time).text);
    else
        print_safe(stdout, "%s has no marks, so all its crashes count\n", host);
    return EXIT_DONE;
}

const struct command mark_command = {
    .name = "mark",
    .arguments = "HOST drained|repaired|none",
    .least_arguments = 2,
    .most_arguments = 2,
    .summary = "record that a host was drained or repaired, so that it starts afresh",
    .description = "Records that a host or a physical host was drained or repaired. Its earlier crashes stay "
                   "in the database, but are no longer evidence against it. 'none' removes its marks.",
    .flags = (const struct flag[]){{"at", "TIME", "when it was done, or how long ago (default: now)"},
                                   {"note", "TEXT", "a ticket or a remark, kept in the view 'marks'"},
                                   {0}},
    .examples = "epicore mark node-17 drained\n"
                "epicore mark node-17 repaired --at 2026-03-02 --note 'DIMM B2 replaced'",
    .run = run,
};
