/* What a folder of captured cores holds, and which of it may go to make room. docs/capture.md gives the
 * layout and the rules. Whoever calls these holds the folder's lock. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

enum held_kind { HELD_CORE, HELD_SPECIMEN, HELD_BINARY, HELD_INCOMING };
#define INCOMING_PREFIX ".incoming-"
#define BINARIES_FOLDER "binaries"
/* How the name of a core or a specimen starts. */
const char *held_prefix(enum held_kind kind);

enum { MOST_CRASHES_OF_A_PROGRAM = 1000 };

struct room_limits {
    uint64_t quota, keep_free;
    int64_t keep_for; /* after this, any program may take a file's room */
};

struct held {
    int64_t time;
    enum held_kind kind;
    const char *path; /* within the folder */
    uint64_t bytes;   /* with its sidecar */
    size_t holder;
    bool doomed;
};

struct holder {
    uint64_t bytes;
    size_t crashes;
    int64_t newest_crash;
};

struct holdings {
    int folder;
    struct arena arena;
    VECTOR(struct held) files;     /* oldest first */
    VECTOR(struct holder) holders; /* one for each program; the first is the one that asks */
    uint64_t bytes, unwritten;     /* in all; and what incoming files have reserved and not yet filled */
};

/* Also removes the incoming files whose writers have died. Other people's files are neither counted nor
 * touched. */
void holdings_list(struct holdings *holdings, int folder, const char *program);
void holdings_release(struct holdings *holdings);
#define holdings_release_guard holdings_release

/* Removes what it may to find `bytes` more for a file of that kind, or nothing if that would not be enough.
 * `newcomer`: the program had no crash here. Gives the room that there now is; less than `bytes` on failure.
 */
uint64_t holdings_make_room(struct holdings *holdings, const struct room_limits *limits, enum held_kind kind,
                            bool newcomer, uint64_t bytes);
/* Removes the program's oldest crashes while they fill over half the quota or are too many, and the binaries
 * that only they used. Its newest crash stays. */
void holdings_trim(struct holdings *holdings, const struct room_limits *limits);
