#include "cli/commands/list.h"

#include "base/text.h"

extern const struct command agent_command, analyze_command, backup_command, capture_command, clusters_command,
    delete_command, digest_command, doctor_command, export_command, hosts_command, import_crashes_command,
    import_hosts_command, import_metadata_command, import_profile_command, import_samples_command,
    ingest_command, mark_command, prune_command, reanalyze_command, reclassify_command, report_command,
    run_command, search_command, serve_command, show_command, sql_command, study_command,
    symbols_missing_command, symbols_push_command, releases_command, triage_command, merge_command,
    split_command, undo_command, upload_command, worker_command;

#define COMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

const struct command_group COMMAND_GROUPS[] = {
    {"Read cores", COMMANDS(&analyze_command, &ingest_command, &symbols_missing_command, &reanalyze_command,
                            &reclassify_command)},
    {"Study the population",
     COMMANDS(&clusters_command, &hosts_command, &releases_command, &search_command, &show_command,
              &study_command, &digest_command, &sql_command, &report_command)},
    {"Record decisions",
     COMMANDS(&triage_command, &merge_command, &split_command, &mark_command, &undo_command)},
    {"Move data in and out",
     COMMANDS(&import_crashes_command, &import_hosts_command, &import_metadata_command,
              &import_profile_command, &import_samples_command, &export_command)},
    {"Look after the database", COMMANDS(&backup_command, &prune_command, &delete_command)},
    {"Run the service", COMMANDS(&serve_command, &worker_command)},
    {"On each host", COMMANDS(&agent_command, &capture_command, &doctor_command)},
    {"In CI", COMMANDS(&run_command, &upload_command, &symbols_push_command)},
    {0},
};

const struct command *command_next(const struct command *previous)
{
    const struct command *before = NULL;
    for (const struct command_group *group = COMMAND_GROUPS; group->title; group++)
        for (const struct command *const *command = group->commands; *command; before = *command++)
            if (before == previous)
                return *command;
    return NULL;
}

bool command_begins_with(const struct command *command, const char *word)
{
    return strcspn(command->name, " ") == strlen(word) && text_starts_with(command->name, word);
}
