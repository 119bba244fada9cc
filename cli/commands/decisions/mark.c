#include "base/text.h"
#include "cli/flags/change.h"
#include "cli/flags/values.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"
#include "triage/marks.h"

#define MARKS "drained|repaired|none"

static enum exit_status run(const struct invocation *call)
{
    const char *host = call->arguments.items[0], *word = call->arguments.items[1],
               *note = flag_text(call, "note");
    const char *kind = text_equal(word, "none") ? NULL : word;
    int64_t time = time_now();
    struct error error;
    if (!check_choice(call, NULL, word, MARKS) || !flag_time(call, "time", &time))
        return EXIT_USAGE;
    if (!mark_check(word, note, &error))
        return usage_error(call, "%s", error.message);
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    struct change change = flag_change(call);
    if (!store || !change_succeeded(inventory_mark(store, host, word, time, note, &change, &error)))
        return command_failed(&error);
    if (call->json)
        print_json(json_pack("{so so so}", "host", text_json(host), "mark", text_json(kind), "time",
                             kind ? time_json(time) : json_null()));
    else if (text_equal(kind, "drained"))
        print_safe(stdout, "%s is marked drained, and keeps its evidence until it is repaired\n", host);
    else if (kind)
        print_safe(stdout, "%s is marked repaired, and starts afresh on %s\n", host, date_of(time).text);
    else
        print_safe(stdout, "%s has no marks, so all its crashes count\n", host);
    return EXIT_DONE;
}

const struct command mark_command = {
    .name = "mark",
    .arguments = "HOST " MARKS,
    .summary = "record that a host was drained or repaired",
    .description = "Records that a host or a physical host was drained or repaired. A drained one leaves "
                   "the suspects and keeps its evidence. Once it is repaired, its earlier crashes stay "
                   "in the database, but are no longer evidence against it. 'none' removes its marks.",
    .flags = (const struct flag[]){{"time", "TIME", "when it was done, or how long ago (default: now)"},
                                   {"note", "TEXT", "a ticket or a remark, kept in the view 'marks'"},
                                   BY_FLAG,
                                   {0}},
    .examples = "epicore mark node-17 drained\n"
                "epicore mark node-17 repaired --time 2026-03-02 --note 'DIMM B2 replaced'",
    .run = run,
};
