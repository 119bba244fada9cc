#include "ingest/runs/analyze.h"
#include "cli/flags/reading.h"
#include "cli/flags/rules.h"
#include "cli/flags/source_code.h"
#include "cli/output/explain.h"
#include "cli/output/streams.h"
#include "cli/output/terminal.h"
#include "record/json.h"

struct printer {
    const struct invocation *call;
    struct ruleset *ruleset;
    bool json, all_frames, any;
    struct source_code_options source_code;
};

static bool compile_rules(void *context)
{
    struct printer *printer = context;
    struct error error;
    printer->ruleset = load_rules(printer->call, &error);
    if (!printer->ruleset)
        complain("%s", error.message);
    return printer->ruleset;
}

static void print_record(const struct record *record)
{
    GUARD(buffer_release) struct buffer line = {.limit = SIZE_MAX / 2};
    record_write_json(record, &line);
    puts(buffer_text(&line));
}

static bool show(void *context, struct record *record)
{
    struct printer *printer = context;
    struct error error;
    if (!ruleset_classify(printer->ruleset, record, &error)) {
        complain("%s: %s", record->source, error.message);
        return false;
    }
    if (!printer->json)
        source_code_for_terminal(printer->source_code, record);
    if (printer->any && !printer->json)
        putchar('\n');
    if (printer->json)
        print_record(record);
    else
        explain_crash(record, printer->ruleset, printer->all_frames);
    printer->any = true;
    return flush_output();
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(reading_options_release) struct reading_options options;
    if (!flag_reading_options(call, &options))
        return EXIT_USAGE;
    options.pipeline.child.analyzer.all_threads = flag_given(call, "all-threads");
    options.pipeline.child.analyzer.variables = flag_given(call, "variables");
    options.pipeline.child.analyzer.cross_check = flag_given(call, "cross-check");
    struct printer printer = {call, .json = call->json,
                              .all_frames =
                                  flag_given(call, "all-frames") || flag_given(call, "all-threads")};
    if (!flag_source_code(call, &options.arena, &printer.source_code))
        return EXIT_USAGE;
    printer.source_code.opens_recorded_paths = true;
    bool all_read =
        analyze_sources(&options, &call->arguments, (struct analysis_viewer){compile_rules, show, &printer});
    ruleset_free(printer.ruleset);
    return all_read ? EXIT_DONE : EXIT_FAILED;
}

const struct command analyze_command = {
    .name = "analyze",
    .arguments = "CORE...",
    .summary = "explain each core",
    .description = "Explains each core, in the order given, and needs no database. A core may be a file, a "
                   "URL (az://, s3://, http://, https://) or - for standard input, and may be compressed, in "
                   "an archive or in an apport report.",
    .flags =
        (const struct flag[]){
            {"all-threads", NULL, "show the other threads' stacks too"},
            {"variables", NULL, "show each frame's arguments and locals, which may be secrets"},
            {"cross-check", NULL, "always run the second unwinder, and report where it disagrees"},
            ALL_FRAMES_FLAG,
            SOURCE_CODE_FLAGS,
            RULES_FLAG,
            SOURCE_FLAGS,
            WORKER_FLAGS,
            {0}},
    .examples = "epicore analyze core.4711\n"
                "epicore analyze core.zst --symbols build/ --json\n"
                "epicore analyze s3://cores/node-7/core.4711",
    .run = run,
};
