#include "host/doctor/doctor.h"
#include "base/time.h"
#include "cli/flags/reading.h"
#include "cli/flags/server.h"
#include "cli/output/terminal.h"

enum { TEXT_COLUMN = 25 };

static void show(const struct diagnosis *diagnosis, const void *call)
{
    if (((const struct invocation *)call)->json) {
        print_json(json_pack("{ss ss so so}", "check", diagnosis->check, "status",
                             health_name(diagnosis->health), "finding", json_of_bytes(diagnosis->finding),
                             "cure", json_of_bytes(diagnosis->cure)));
        return;
    }
    set_style(stdout, (enum style[]){STYLE_DIM, STYLE_PLAIN, STYLE_BOLD, STYLE_ALERT}[diagnosis->health]);
    printf("%-9s%-16s", health_name(diagnosis->health), diagnosis->check);
    set_style(stdout, STYLE_PLAIN);
    print_wrapped(stdout, diagnosis->finding, TEXT_COLUMN, TEXT_COLUMN);
    /* Not wrapped, so that a command can be copied. */
    if (diagnosis->cure)
        print_safe(stdout, "%*sto mend: %s\n", TEXT_COLUMN, "", diagnosis->cure);
}

static enum exit_status run(const struct invocation *call)
{
    struct doctor_options options = {
        flag_text(call, "root"), 0, call->arguments, call->symbols, call->db, .show = show, .context = call};
    struct error error;
    GUARD(client_free) struct client *client = NULL;
    if (!flag_integer(call, "pid", 1, INT32_MAX, &options.pid) || !flag_paths_exist(call, "root"))
        return EXIT_USAGE;
    if (flag_server(call) &&
        !(client = client_new(&(struct client_options){flag_server(call), .http.stall = 5 * SECOND}, &error)))
        return usage_error(call, "%s", error.message);
    options.client = client;
    enum health worst;
    if (!doctor_examine(&options, &worst, &error))
        return command_failed(&error);
    return worst == HEALTH_PROBLEM ? EXIT_FAILED : EXIT_DONE;
}

const struct command doctor_command = {
    .name = "doctor",
    .arguments = "[PROGRAM...]",
    .summary = "say why this host would not produce usable cores, and how to mend that",
    .description = "Checks where the kernel sends cores, the limits on them, the symbols of each PROGRAM, "
                   "the host's counters, and the way to the service. It changes nothing. The exit status is "
                   "1 if it finds a problem; warnings and notes leave it 0.",
    .flags =
        (const struct flag[]){
            {"pid", "N",
             "check the limits and the program of this running process, and not this shell's limits"},
            SERVER_FLAG,
            ROOT_FLAG,
            {0}},
    .examples = "epicore doctor\n"
                "epicore doctor build/server --symbols releases/\n"
                "epicore doctor --pid 4711 --server https://epicore.example",
    .run = run,
};
