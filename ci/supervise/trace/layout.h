/* A process's mappings, and how much of each a core holds under the kernel's default filter. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "ci/supervise/task.h"

struct area {
    uint64_t core_offset; /* from core_head_make */
    uint64_t start, end, saved;
    uint64_t file_offset;
    const char *path; /* NULL unless a file is mapped */
    uint32_t flags;   /* PF_R, PF_W, PF_X */
};

struct layout {
    struct arena arena;
    VECTOR(struct area) areas;
};

/* `memory` is the open /proc/TID/mem. */
MUST_CHECK bool layout_read(pid_t tid, int memory, struct layout *layout, struct error *error);
void layout_release(struct layout *layout);
