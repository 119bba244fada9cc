#include "ingest/store/backup.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/reading/progress.h"
#include "cli/terminal.h"
#include "rules/epidemiology/words.h"

#include <inttypes.h>
#include <signal.h>

static enum exit_status run(const struct invocation *call)
{
    struct backup backup = {call->arguments.items[0], flag_given(call, "replace")};
    struct error error;
    if (!*path_base_name(backup.path) || !strcmp(backup.path, "-"))
        return usage_error(call, "name the copy itself, as in backups/epicore.db");
    signal(SIGXFSZ, SIG_IGN); /* so that a copy past a limit on file size is removed */
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !backup_take(store, &backup, &error))
        return command_failed(&error);
    if (call->json) {
        print_json(json_pack("{so sI sI sI}", "file", text_json(backup.path), "crashes",
                             (json_int_t)backup.crashes, "bytes", (json_int_t)backup.bytes, "symbol_files",
                             (json_int_t)backup.symbol_files));
        return EXIT_DONE;
    }
    print_safe(stdout, "Copied %" PRId64 " crash%s (%s) to %s\n", backup.crashes,
               backup.crashes == 1 ? "" : "es", size_text(backup.bytes).text, backup.path);
    if (backup.symbol_files)
        print_safe(stdout, "Copied %s to %s.symbols\n", counted(backup.symbol_files, "uploaded file").text,
                   backup.path);
    return EXIT_DONE;
}

const struct command backup_command = {
    .name = "backup",
    .arguments = "FILE",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "copy the database and the uploaded binaries, while the service runs",
    .description =
        "Writes a consistent copy of the database to FILE, and the uploaded binaries to FILE.symbols. It "
        "blocks "
        "no writer. The copy is a database like any other: to restore it, name it with --db, or move both "
        "into an empty folder under the old names.",
    .flags =
        (const struct flag[]){
            {"replace", NULL, "take the place of an earlier copy, and copy only the binaries that it lacks"},
            {0}},
    .examples = "epicore backup backups/monday.db\n"
                "epicore backup --db /var/lib/epicore/epicore.db --replace /mnt/backup/epicore.db",
    .run = run,
};
