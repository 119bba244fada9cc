/* Build ids of files that nobody vouches for. */
#pragma once

#include "analyzer/symbols/elf_file.h"

/* Whether it is a build id in lower-case hex, and so safe in a path. False for NULL. */
bool is_build_id(const char *text);

/* Gives the build id in the file's note segments, or "". False unless the file is ELF. It does without
 * libelf, so that a process that is no child, or is root's, may call it. */
bool build_id_read(int fd, char id[BUILD_ID_TEXT_SIZE]);
