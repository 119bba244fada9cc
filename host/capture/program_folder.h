/* One program's part of the folder of captured cores. Any number of captures may use the folder at once: each
 * reserves its room before it writes, so together they keep to the quota and the free-space floor. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "host/capture/disk_usage.h"

struct program_folder;
struct program_folder *program_folder_open(const char *folder, const char *program,
                                           const struct room_limits *limits, struct error *error);
void program_folder_close(struct program_folder *program_folder);
DEFINE_GUARD(struct program_folder *, program_folder_close)

/* A file on its way in. Until it is kept it lacks its first bytes, so that nobody takes it for a core. */
struct incoming;
/* The sidecar may be NULL, and must outlive the file. */
struct incoming *incoming_new(struct program_folder *program_folder, enum stored_kind kind,
                              const struct buffer *sidecar, struct error *error);
/* Removes it, unless it was kept. */
void incoming_free(struct incoming *file);
DEFINE_GUARD(struct incoming *, incoming_free)

/* Makes room for a file of that size in all, or fails with nothing removed. */
MUST_CHECK bool incoming_reserve(struct incoming *file, uint64_t size, struct error *error);
/* Reserves as it goes. */
MUST_CHECK bool incoming_write(struct incoming *file, const void *bytes, size_t size, struct error *error);
uint64_t incoming_size(const struct incoming *file);

/* Each puts the file on the disk for good, then its sidecar, and gives a path that lasts as long as the
 * program's folder. */
const char *incoming_keep_crash(struct incoming *file, int64_t time, int64_t pid, struct error *error);
const char *incoming_keep_binary(struct incoming *file, const char *id, const char *name,
                                 struct error *error);

/* Whether the program's folder has that binary, which then counts as used by the newest crash. */
bool program_folder_use_binary(struct program_folder *program_folder, const char *id, const char *name);
/* As disk_usage_trim. Call it once the crash's binaries are in. */
void program_folder_trim(struct program_folder *program_folder);
