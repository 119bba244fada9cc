/* The structure of an ELF core: its segments and what its notes say. */
#pragma once

#include "analyzer/arch/arch.h"
#include "analyzer/core/outcome.h"
#include "base/buffer.h"

#include <elf.h>

enum { MOST_SEGMENTS = 1 << 20, MOST_THREADS = 1 << 17 };
#define MOST_NOTE_BYTES (256 * MIB)
/* No segment or module ends above this, so that a loop over its pages cannot wrap around. */
#define HIGHEST_ADDRESS (UINT64_MAX - MIB)

struct segment {
    uint64_t start, end;
    uint64_t offset, saved; /* the first `saved` bytes were written to the file, at `offset` */
    uint32_t flags;         /* PF_R, PF_W, PF_X */
};

/* A file that the process had mapped, from NT_FILE. */
struct mapping {
    uint64_t start, end, offset;
    const char *path;
};

struct thread {
    int32_t tid;
    struct registers registers;
    uint64_t thread_pointer;
    uint64_t blocked;     /* its signal mask */
    const char *name;     /* NULL unless epicore wrote the core, since the kernel leaves it out */
    struct cursor floats; /* NT_FPREGSET, which a specimen lacks */
};

struct note {
    uint32_t type;
    const char *owner;
    struct cursor body;
    struct cursor whole; /* with its header and padding */
};
/* Takes the next note from a run of them. */
bool note_next(struct cursor *notes, size_t alignment, struct note *note);

/* What a specimen says of the core that it was taken from. */
struct specimen_note {
    uint64_t core_size, thread_count, truncated;
};
#define SPECIMEN_NOTE_OWNER "EPICORE"
/* The second follows a thread's status, and holds its name with a NUL. */
enum { SPECIMEN_NOTE_TYPE = 0x45504931, THREAD_NAME_NOTE_TYPE = 0x45504932 };

struct core {
    struct image *image;
    const struct arch *arch;
    VECTOR(struct segment) segments; /* by address */
    range_list note_ranges;          /* in the file */
    uint64_t full_size;              /* that the segment table implies */

    struct buffer notes;             /* what the cursors and strings below point into */
    VECTOR(struct mapping) mappings; /* by address */
    VECTOR(struct thread) threads;   /* the one that dumped comes first */
    struct cursor first_status, auxv;
    struct signal_info signal;
    int32_t pid;
    char command[17];
    uint64_t code_mask; /* the bits of a return address that are no authentication code */
    bool notes_cut;
    struct specimen_note original; /* zero unless this is a specimen */
};

/* These fill a zeroed core, which needs core_release whatever they return. */
enum outcome core_read_segments(struct core *core, struct image *image, struct error *error);
enum outcome core_read_notes(struct core *core, struct error *error);
void core_release(struct core *core);
#define core_release_guard core_release

/* The value of an AT_ entry, or 0. */
uint64_t core_auxv(const struct core *core, uint64_t type);
const struct segment *core_segment(const struct core *core, uint64_t address);
const struct mapping *core_mapping(const struct core *core, uint64_t address);
bool core_is_truncated(const struct core *core);
/* Of the file; of a specimen's original; or, while a stream has not ended, what the headers promise. */
uint64_t core_file_size(const struct core *core);

/* The process's memory, as far as the core holds it. Never invents zeros. */
enum presence core_read(const struct core *core, uint64_t address, void *out, size_t size);
/* Appends the parts of the file that hold a range of memory. */
void core_locate(const struct core *core, uint64_t address, uint64_t size, range_list *ranges);
/* Says that this memory may well be read, so that a sparse image fetches it in the next round. */
void core_expect(const struct core *core, uint64_t address, uint64_t size);
