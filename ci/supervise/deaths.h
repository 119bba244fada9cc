/* The processes of a supervised tree that signals killed, and the folder that holds their cores. */
#pragma once

#include "base/error.h"
#include "record/facts/facts.h"

#include <sys/types.h>

enum { MOST_DEATHS = 10000 };

struct death {
    pid_t pid, parent; /* 0 where unknown, as for a core that was overwritten */
    int signal;
    bool self_sent; /* the process raised the signal, or may have */
    int64_t time;
    const char *program, *command_line; /* either may be NULL */
    const char *core;                   /* the path; or NULL, and then `why_none` may say why */
    const char *why_none;

    /* For whoever explains it, once the list is complete. */
    const struct death *echo_of;
    bool forgiven; /* it was expected, or is known */
    bool needless; /* there is no more use for the core */
};

struct deaths {
    struct arena arena;
    VECTOR(struct death) list;
    size_t uncounted;   /* crashes past MOST_DEATHS */
    const char *folder; /* absolute */
    bool temporary;
    bool ignores_kills; /* from now on, SIGKILL is our own */
    text_list binaries; /* copies in the folder */
};

/* `folder` is made if need be; for NULL, a private one under $TMPDIR. */
MUST_CHECK bool deaths_open(struct deaths *deaths, const char *folder, struct error *error);
/* Removes the needless cores, and a temporary folder that holds no others. Gives how many cores are left. */
size_t deaths_tidy(struct deaths *deaths);
void deaths_release(struct deaths *deaths);
#define deaths_release_guard deaths_release

/* Whether the signal's default action is to dump core. */
bool signal_dumps(int signal);
/* Copies the strings. The address holds until the next add. NULL past MOST_DEATHS, and for the signals by
 * which processes are ended in the ordinary way: SIGTERM, SIGINT, SIGHUP and SIGPIPE. */
struct death *deaths_add(struct deaths *deaths, struct death death);
/* The latest death of that process by that signal, or NULL. */
struct death *deaths_find(struct deaths *deaths, pid_t pid, int signal);
struct death *deaths_find_core(struct deaths *deaths, const char *path);

/* Makes an empty, private file for the death's core, and sets `core`. -1 with `why_none` set on failure. */
int deaths_create_core(struct deaths *deaths, struct death *death);
/* Removes that file again. */
void deaths_lose_core(struct deaths *deaths, struct death *death, const char *why);
/* Keeps a copy of an open binary whose path is gone. */
void deaths_keep_binary(struct deaths *deaths, int fd, const char *name);
/* Writes each core's time and these facts to its sidecar, for whoever reads the folder later. */
MUST_CHECK bool deaths_write_sidecars(struct deaths *deaths, const struct facts *facts, struct error *error);

/* Wrappers such as timeout(1) end themselves with the signal that killed their child. Gives that child, if
 * this death is such an echo and no crash. `record` is that of its core, or NULL. */
const struct death *death_echoed(const struct deaths *deaths, const struct death *death,
                                 const struct record *record);
