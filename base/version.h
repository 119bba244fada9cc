/* The order of version numbers. */
#pragma once

#include "base/common.h"

/* A text that sorts, byte by byte, as the version does: 1.9 before 1.10, 2.0-rc1 and 2.0~beta before 2.0, and
 * 2.0-3 after it. Words before the first number do not count, so "v2.0" and "leaf-2.0" are 2.0. NULL for a
 * name without such a number, such as a commit's hash. The caller frees it. */
char *version_key(const char *name);
