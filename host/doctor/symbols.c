/* Whether crashes will get names. */
#include "host/doctor/checks.h"

#include "analyzer/symbols/finder.h"
#include "base/text.h"
#include "ingest/store/specimens.h"

#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#define SUPPLY_SYMBOLS "keep its debug file, and pass --symbols DIR or run 'epicore symbols push'"

static void judge_files(struct checkup *checkup, const char *name, const struct found_files *files)
{
    const struct elf_file *binary = files->binary, *debug = files->debug ?: binary;
    GElf_Shdr header;
    struct shared_link link;
    size_t before = checkup->diagnoses;
    bool has_go_table = elf_file_section(binary, ".gopclntab", &header);
    if (!*binary->build_id)
        diagnose(checkup, HEALTH_WARNING,
                 has_go_table ? "build it with -ldflags=-B=gobuildid" : "link it with -Wl,--build-id",
                 "%s has no build id, so it is matched to its cores only by name", name);
    if (files_shared_link(files, &link) && !files->shared) {
        diagnose(checkup, HEALTH_WARNING, "pass its folder with --symbols DIR, or run 'epicore symbols push'",
                 "%s lacks the file that dwz made for it, so its frames get names and no lines", name);
    } else if (binary->has_dwarf || debug->has_dwarf || has_go_table) {
        if (checkup->diagnoses == before)
            diagnose(checkup, HEALTH_OK, NULL, "%s has a build id and debug info", name);
    } else if (binary->has_symtab || debug->has_symtab) {
        diagnose(checkup, HEALTH_WARNING, "build it with -g; if it is then stripped, " SUPPLY_SYMBOLS,
                 "%s has no debug info here, so its frames get names and no lines", name);
    } else {
        diagnose(checkup, HEALTH_PROBLEM, SUPPLY_SYMBOLS, "%s is stripped, so its frames get no names here",
                 name);
    }
}

static void check_program(struct checkup *checkup, struct finder *finder, const char *path, const char *name)
{
    struct found_files files = {elf_file_open(path)};
    if (!files.binary) {
        diagnose(checkup, HEALTH_PROBLEM, "name the binary itself, and not a script that starts it", "%s %s",
                 name, access(path, R_OK) ? "cannot be read" : "is not a 64-bit ELF program");
        return;
    }
    finder_add_debug(finder, &files);
    finder_add_shared(finder, &files);
    judge_files(checkup, name, &files);
    files_close(&files);
}

void check_symbols(struct checkup *checkup)
{
    const struct doctor_options *options = checkup->options;
    struct finder finder = {.sysroot = options->root};
    FOR_EACH (folder, &options->symbols)
        catalog_add(&finder.catalog, *folder);
    FOR_EACH (program, &options->programs)
        check_program(checkup, &finder, *program, *program);
    if (options->pid) {
        const char *link = arena_format(&checkup->arena, "%s/%s/exe", options->root ?: "", checkup->process);
        char name[PATH_MAX] = "";
        check_program(checkup, &finder, link, readlink(link, name, sizeof name - 1) > 0 ? name : link);
    }
    catalog_release(&finder.catalog);
}

void check_stored_symbols(struct checkup *checkup)
{
    enum { MODULE, BUILD_ID, MISSING };
    struct error error;
    if (access(checkup->options->db, F_OK))
        return;
    GUARD(store_close) struct store *store = store_open(checkup->options->db, STORE_EXISTING, &error);
    GUARD(crash_table_release) struct crash_table table = {0};
    bool read = store && crash_table_update(&table, store, &error);
    GUARD(query_end)
    struct query query = read ? missing_symbols_query(store, &table, &checkup->arena) : (struct query){0};
    const char *first = NULL;
    uint64_t builds = 0;
    while (read && query_next(&query))
        if (text_equal(column_text(&query, MISSING), "binary") && !builds++)
            first = arena_copy(&checkup->arena, column_text(&query, MODULE));
    if (!read || !query_finish(&query, &error))
        diagnose(checkup, HEALTH_PROBLEM, "name the database with --db", "%s", error.message);
    else if (builds)
        diagnose(checkup, HEALTH_WARNING,
                 "see 'epicore symbols missing', then run 'epicore reanalyze --symbols DIR'",
                 "stored crashes lack the binary of %" PRIu64 " build%s, most of all %s", builds,
                 plural(builds), first ?: "one with no name");
    else
        diagnose(checkup, HEALTH_OK, NULL, "no crash in %s lacks a binary", checkup->options->db);
}
