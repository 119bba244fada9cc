/* Settings that lie in a file and its drop-ins, as systemd's and sysctl's do. */
#pragma once

#include "host/doctor/checks.h"

struct host_setting {
    const char *value; /* NULL if no file sets it */
    const char *file;  /* that has the last word, as a path under /etc: "systemd/coredump.conf" */
};

/* Reads `file`, which may be NULL, and then the .conf files of the folder `drop_ins` in name order. */
struct host_setting host_setting_find(struct checkup *checkup, const char *file, const char *drop_ins,
                                      const char *key);
