/* Telling an ELF file that arrived whole from one that was cut short. */
#pragma once

#include "base/common.h"

/* Only 64-bit files are judged past their header. Like build_id_read, it does without libelf. */
bool elf_is_whole(int fd);
