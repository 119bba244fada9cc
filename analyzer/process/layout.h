/* Where a module's parts lie, and which build it is, from its ELF header. */
#pragma once

#include "analyzer/process/process.h"

enum { MOST_PROGRAM_HEADERS = 64 };

/* Sets a module's addresses from its segment table and `start`. False if the table loads nothing. */
bool module_set_layout(struct module *module, const Elf64_Phdr *segments, size_t count);
/* Reads the header at `start` and its segment table. False unless the core holds both. */
bool module_read_segments(const struct process *process, const struct module *module, Elf64_Ehdr *header,
                          Elf64_Phdr segments[MOST_PROGRAM_HEADERS]);
/* Sets those, the build id and the version from the header at `start`. False unless the core holds one. */
bool module_read_header(struct process *process, struct module *module);
/* The version, or NULL. GNU ld 2.44 puts the package note past the first page, which is all that a core
 * holds, so the binary is read too: that of the program, or of a module on the stack. */
const char *module_version(struct process *process, const struct module *module);
/* A program may also map an ELF file as plain data. A real load has executable code where the table says,
 * and a mapping of its own for the data. */
bool module_is_real_load(const struct process *process, const struct module *module);
/* BOLT moves the segment table to the end of the file, which cores leave out. Whether that is so for the
 * header at `start`. If it is, this sets what the rest of the first page tells. */
bool module_read_header_without_table(struct process *process, struct module *module);
