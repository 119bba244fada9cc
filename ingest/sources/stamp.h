/* A stamp is a hash that changes whenever an input does. Stamps are stored, so after a change to these
 * functions every input is read once more. */
#pragma once

#include "base/common.h"

#include <sys/stat.h>

/* Each folds one more value into a stamp. The text may be NULL. */
uint64_t stamp_number(uint64_t stamp, uint64_t number);
uint64_t stamp_bytes(uint64_t stamp, const char *bytes, size_t length);
uint64_t stamp_text(uint64_t stamp, const char *text);

uint64_t stamp_of_file(const struct stat *status);
