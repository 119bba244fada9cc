/* A bounded queue of lines in a folder, which outlives the agent. It is a run of numbered .jsonl files that
 * `import samples` reads as they are. Past its limit, the oldest file goes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct sample_spool;
/* Makes the folder, and fails if another agent uses it. */
struct sample_spool *sample_spool_open(const char *folder, uint64_t limit, struct error *error);
void sample_spool_close(struct sample_spool *spool);
DEFINE_GUARD(struct sample_spool *, sample_spool_close)

/* `line` ends with a newline. It is added whole or not at all. */
MUST_CHECK bool sample_spool_append(struct sample_spool *spool, const struct buffer *line,
                                    struct error *error);
/* How many files the limit has pushed out. */
uint64_t sample_spool_files_dropped(const struct sample_spool *spool);

/* Reads the whole lines of the oldest file, which then takes no more, and gives its number; or 0 if the spool
 * is empty. A file that cannot be read stays in the folder, but leaves the spool until the next start. */
MUST_CHECK bool sample_spool_read_oldest(struct sample_spool *spool, uint64_t *number, struct buffer *lines,
                                         struct error *error);
/* Removes that file, unless the limit has pushed it out meanwhile. */
void sample_spool_remove(struct sample_spool *spool, uint64_t number);
/* Whether a file waits that takes no more lines. */
bool sample_spool_has_backlog(const struct sample_spool *spool);
