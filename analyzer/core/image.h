/* The bytes of one core file, as far as they have been fetched. A local file is an image with every byte
 * present. A sparse image notes what was asked for in vain, so that its owner can fetch that and run the
 * analyzer again. */
#pragma once

#include "base/vector.h"

enum { IMAGE_PAGE = 4096 };
#define IMAGE_SIZE_UNKNOWN UINT64_MAX
/* The most that one image holds in memory. */
#define IMAGE_MOST_BYTES (512 * MIB)

struct range {
    uint64_t offset, size;
};
typedef VECTOR(struct range) range_list;

/* Sorts the ranges, and joins those that overlap or lie at most `gap` bytes apart. */
void ranges_merge(range_list *ranges, uint64_t gap);

enum presence {
    PRESENT,
    ABSENT,    /* past the end of the file, or not in the core at all */
    UNFETCHED, /* the file has it, but the image does not yet */
};

struct image;

/* Reads on demand; the descriptor stays the caller's. */
struct image *image_from_file(int fd, uint64_t size);
/* Over bytes that outlive the image. */
struct image *image_from_memory(const void *bytes, size_t size);
/* The same, but it takes over the bytes, which come from malloc. */
struct image *image_adopt(void *bytes, size_t size);
/* Empty, to be filled by image_add. A stream's size is IMAGE_SIZE_UNKNOWN until it ends. */
struct image *image_sparse(uint64_t size);
void image_free(struct image *image);
DEFINE_GUARD(struct image *, image_free)

/* Copies bytes into a sparse image. A run must start on a page boundary or where an earlier one ended.
 * False past IMAGE_MOST_BYTES. */
MUST_CHECK bool image_add(struct image *image, uint64_t offset, const void *bytes, size_t size);
void image_set_size(struct image *image, uint64_t size);
uint64_t image_size(const struct image *image);

/* `out` is meaningful only after PRESENT. UNFETCHED adds the pages that are lacking to the wanted ones. */
enum presence image_read(struct image *image, uint64_t offset, void *out, size_t size);
/* Says that a range will be read soon: a sparse image wants it, and a file reads it in one call. */
void image_prefetch(struct image *image, uint64_t offset, uint64_t size);
/* The same for a sparse image alone, which then wants no byte past the range, and not its whole last page. */
void image_prefetch_little(struct image *image, uint64_t offset, uint64_t size);
/* Whether a miss costs a round trip, so that asking for too much is cheaper than asking twice. */
bool image_is_sparse(const struct image *image);

/* Says that nothing more will be fetched, so that nothing more is wanted. A specimen then makes do with the
 * pages that are there. Never analyze a settled image. */
void image_settle(struct image *image);
bool image_is_settled(const struct image *image);

/* Whether anything is wanted. */
bool image_incomplete(const struct image *image);
/* Replaces `ranges` with the wanted pages, sorted and merged, and forgets them. */
void image_take_wanted(struct image *image, range_list *ranges);
/* The errno of a failed read of the file, or 0. Such bytes are unknown, not absent. */
int image_read_error(const struct image *image);
