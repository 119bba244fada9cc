/* For the files of this folder: the checks, and what they share. */
#pragma once

#include "host/doctor/doctor.h"
#include "host/probe/files.h"
#include "host/probe/probe.h"

struct checkup {
    const struct doctor_options *options;
    struct arena arena;
    struct probe *probe;
    const char *process; /* its folder under the root: proc/self or proc/PID */
    const char *pattern; /* core_pattern; NULL if it cannot be read */
    const char *check;   /* the name of the one that runs */
    enum health worst;
    size_t diagnoses;
};

/* `cure` is NULL for HEALTH_OK. */
void diagnose(struct checkup *checkup, enum health health, const char *cure, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* As kernel_text, of a path under the root. */
char *checkup_text(struct checkup *checkup, const char *format, ...) PRINTF_LIKE(2, 3);
/* An absolute path of the host, as one under the root. */
const char *checkup_path(const char *absolute);
/* The base name of the program that cores are piped to; NULL if they are not piped. */
const char *checkup_handler(struct checkup *checkup);
/* Of a folder for cores, or the nearest one above it that exists. */
void check_room(struct checkup *checkup, const char *folder, uint64_t needed);

void check_core_pattern(struct checkup *checkup);
void check_pattern_lasts(struct checkup *checkup);
void check_systemd_coredump(struct checkup *checkup);
void check_core_limit(struct checkup *checkup);
void check_core_contents(struct checkup *checkup);
void check_dumpable(struct checkup *checkup);
void check_symbols(struct checkup *checkup);
void check_stored_symbols(struct checkup *checkup);
