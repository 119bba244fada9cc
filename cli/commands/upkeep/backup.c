#include "ingest/store/backup.h"
#include "base/size.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output/summary.h"
#include "cli/output/terminal.h"

#include <signal.h>

static enum exit_status run(const struct invocation *call)
{
    struct backup backup = {call->arguments.items[0], flag_given(call, "replace")};
    struct error error;
    if (!*path_base_name(backup.path) || !strcmp(backup.path, "-"))
        return usage_error(call, "'%s' is not the name of a file, such as backups/epicore.db", backup.path);
    signal(SIGXFSZ, SIG_IGN); /* so that a copy past a limit on file size is removed */
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !backup_take(store, &backup, &error))
        return command_failed(&error);
    GUARD(free) char *remark = must_format(" to %s (%s)", backup.path, size_text(backup.bytes).text);
    print_summary(call->json,
                  COUNTS({"crashes", backup.crashes, "crash", "copied"}, {"bytes", backup.bytes},
                         {"symbol_files", backup.symbol_files, "uploaded file", "copied"}),
                  remark, json_pack("{so}", "file", json_of_bytes(backup.path)));
    return EXIT_DONE;
}

const struct command backup_command = {
    .name = "backup",
    .arguments = "FILE",
    .summary = "copy the database and the uploaded binaries, while the service runs",
    .description = "Writes a consistent copy of the database to FILE, and the uploaded binaries to "
                   "FILE.symbols. It blocks no writer. The copy is a database like any other: to restore it, "
                   "name it with --db, or move both "
                   "into an empty folder under the old names.",
    .flags =
        (const struct flag[]){
            {"replace", NULL, "take the place of an earlier copy, and copy only the binaries that it lacks"},
            {0}},
    .examples = "epicore backup backups/monday.db\n"
                "epicore backup --db /var/lib/epicore-service/epicore.db --replace /mnt/backup/epicore.db",
    .run = run,
};
