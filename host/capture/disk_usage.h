/* What a folder of captured cores holds, and which of it may go to make room. docs/capture.md gives the
 * layout and the rules. Whoever calls these holds the folder's lock. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

enum stored_kind { STORED_CORE, STORED_SPECIMEN, STORED_BINARY, STORED_INCOMING };
#define INCOMING_PREFIX ".incoming-"
#define BINARIES_FOLDER "binaries"
/* How the name of a core or a specimen starts. */
const char *stored_prefix(enum stored_kind kind);

enum { MOST_CRASHES_OF_A_PROGRAM = 1000 };

struct room_limits {
    uint64_t quota, keep_free;
    int64_t keep_for; /* after this, any program may take a file's room */
};

struct stored_file {
    int64_t time;
    enum stored_kind kind;
    const char *path; /* within the folder */
    uint64_t bytes;   /* with its sidecar */
    size_t program_usage;
    bool doomed;
};

struct program_usage {
    uint64_t bytes;
    size_t crashes;
    int64_t newest_crash;
};

struct disk_usage {
    int folder;
    struct arena arena;
    VECTOR(struct stored_file) files;      /* oldest first */
    VECTOR(struct program_usage) programs; /* one for each program; the first is the one that asks */
    uint64_t bytes, unwritten; /* in all; and what incoming files have reserved and not yet filled */
};

/* Also removes the incoming files whose writers have died. Other people's files are neither counted nor
 * touched. */
void disk_usage_list(struct disk_usage *disk_usage, int folder, const char *program);
void disk_usage_release(struct disk_usage *disk_usage);
#define disk_usage_release_guard disk_usage_release

/* Removes what it may to find `bytes` more for a file of that kind, or nothing if that would not be enough.
 * `newcomer`: the program had no crash here. Gives the room that there now is; less than `bytes` on failure.
 */
uint64_t disk_usage_make_room(struct disk_usage *disk_usage, const struct room_limits *limits,
                              enum stored_kind kind, bool newcomer, uint64_t bytes);
/* Removes the program's oldest crashes while they fill over half the quota or are too many, and the binaries
 * that only they used. Its newest crash stays. */
void disk_usage_trim(struct disk_usage *disk_usage, const struct room_limits *limits);
