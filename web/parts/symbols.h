/* What a crash's page says about its symbols, with the commands to run. */
#pragma once

#include "web/page.h"

/* The command that gives this service, or for a report the database, the binaries that it lacks. */
void write_symbols_command(struct web_page *page);
/* A notice if some of the crash's frames have no names; otherwise nothing. */
void part_missing_names(struct web_page *page, const struct record *record);
/* How to open the crash's specimen in gdb. Only for a live page. */
void write_gdb_command(struct web_page *page, const struct record *record);
/* One of a record's problems. On a live page, its advice to use --symbols becomes the command for this
 * service. */
const char *problem_for_page(struct web_page *page, const char *problem);
