/* Numbers of bytes as people write them. The units are powers of 1024. */
#pragma once

#include "base/common.h"

/* "500M", "2GiB", "1.5 TB" or "4096". */
MUST_CHECK bool size_parse(const char *text, uint64_t *bytes);

struct size_text {
    char text[24];
};
/* "1.5 GiB", by value: printf("%s", size_text(bytes).text). */
struct size_text size_text(uint64_t bytes);
