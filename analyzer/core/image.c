#include "analyzer/core/image.h"

#include "base/map.h"
#include "base/system/file.h"

#include <errno.h>

/* A file's pages are a cache, and are dropped beyond this. */
#define FILE_CACHE_BYTES (64 * MIB)
enum { MOST_WANTED = 1 << 16, MOST_PAGES_A_READ = 64 };

struct image_page {
    uint8_t *bytes;
    uint32_t filled;
};

struct image {
    int fd;                /* or -1 */
    const uint8_t *memory; /* or NULL */
    uint64_t size;
    struct map pages; /* by page number */
    struct arena arena;
    VECTOR(void *) blocks;
    uint64_t held;
    uint64_t last_number;
    struct image_page *last;
    range_list wanted;
    int read_error;
    bool settled;
};

void ranges_merge(range_list *ranges, uint64_t gap)
{
    vector_sort(ranges, by_leading_key);
    size_t kept = 0;
    FOR_EACH (range, ranges) {
        struct range *last = kept ? &ranges->items[kept - 1] : NULL;
        if (last && range->offset - last->offset <= last->size + gap)
            last->size = MAX(last->size, range->offset - last->offset + range->size);
        else
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

struct image *image_sparse(uint64_t size)
{
    struct image *image = NEW(struct image);
    image->fd = -1;
    image->size = size;
    return image;
}

struct image *image_from_file(int fd, uint64_t size)
{
    struct image *image = image_sparse(size);
    image->fd = fd;
    return image;
}

struct image *image_from_memory(const void *bytes, size_t size)
{
    struct image *image = image_sparse(size);
    image->memory = bytes;
    return image;
}

struct image *image_adopt(void *bytes, size_t size)
{
    struct image *image = image_from_memory(bytes, size);
    *vector_add(&image->blocks) = bytes;
    return image;
}

static void drop_pages(struct image *image)
{
    FOR_EACH (block, &image->blocks)
        free(*block);
    vector_release(&image->blocks);
    map_release(&image->pages);
    arena_release(&image->arena);
    image->held = 0;
    image->last = NULL;
}

void image_free(struct image *image)
{
    if (!image)
        return;
    drop_pages(image);
    vector_release(&image->wanted);
    free(image);
}

void image_set_size(struct image *image, uint64_t size)
{
    image->size = size;
}

uint64_t image_size(const struct image *image)
{
    return image->size;
}

static uint8_t *new_block(struct image *image, size_t pages)
{
    image->held += pages * IMAGE_PAGE;
    return *vector_add(&image->blocks) = must_resize(NULL, pages, IMAGE_PAGE);
}

static struct image_page *new_page(struct image *image, uint64_t number, uint8_t *bytes)
{
    struct image_page *page = arena_allocate(&image->arena, 1, sizeof *page);
    page->bytes = bytes;
    return map_add(&image->pages, &number, sizeof number)->value = page;
}

/* Where GCC sees that a size is at most a page, it puts in a string instruction that is several times slower
 * than the C library's function. It does not do that for memmove. */
static void copy(void *to, const void *from, size_t size)
{
    memmove(to, from, size);
}

bool image_add(struct image *image, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        uint64_t number = (offset + done) / IMAGE_PAGE, within = (offset + done) % IMAGE_PAGE;
        step = MIN(size - done, IMAGE_PAGE - within);
        struct image_page *page = map_get(&image->pages, &number, sizeof number);
        if (!page && image->held >= IMAGE_MOST_BYTES)
            return false;
        if (!page)
            page = new_page(image, number, new_block(image, 1));
        if (within <= page->filled) {
            copy(page->bytes + within, (const uint8_t *)bytes + done, step);
            page->filled = MAX(page->filled, within + step);
        }
    }
    return true;
}

static struct image_page *whole_page(struct image *image, uint64_t number)
{
    if (image->last && image->last_number == number)
        return image->last;
    struct image_page *page = map_get(&image->pages, &number, sizeof number);
    if (!page || page->filled < MIN(IMAGE_PAGE, image->size - number * IMAGE_PAGE))
        return NULL;
    image->last_number = number;
    return image->last = page;
}

/* A page of which at least the first `size` bytes are there. */
static struct image_page *begun_page(struct image *image, uint64_t number, uint64_t size)
{
    struct image_page *page = whole_page(image, number) ?: map_get(&image->pages, &number, sizeof number);
    return page && page->filled >= size ? page : NULL;
}

static void read_pages(struct image *image, uint64_t first, size_t count)
{
    if (image->held > FILE_CACHE_BYTES)
        drop_pages(image);
    uint8_t *block = new_block(image, count);
    size_t size = MIN(count * IMAGE_PAGE, image->size - first * IMAGE_PAGE);
    ssize_t got = fd_read_at(image->fd, block, size, first * IMAGE_PAGE);
    if (got != (ssize_t)size) {
        image->read_error = got < 0 ? errno : ESTALE; /* it shrank under us */
        return;
    }
    for (size_t i = 0; i < count; i++)
        new_page(image, first + i, block + i * IMAGE_PAGE)->filled = MIN(IMAGE_PAGE, size - i * IMAGE_PAGE);
}

static void want(struct image *image, uint64_t offset, uint64_t size)
{
    if (image->wanted.count >= MOST_WANTED)
        ranges_merge(&image->wanted, 0);
    if (image->wanted.count < MOST_WANTED && !image->settled)
        *vector_add(&image->wanted) = (struct range){offset, MIN(size, image->size - offset)};
}

void image_prefetch_little(struct image *image, uint64_t offset, uint64_t size)
{
    if (!image_is_sparse(image) || offset >= image->size)
        return;
    size = MIN(size, image->size - offset);
    for (uint64_t end = offset + size, start; offset < end; offset = start + IMAGE_PAGE) {
        start = offset - offset % IMAGE_PAGE;
        if (!begun_page(image, start / IMAGE_PAGE, MIN(end - start, IMAGE_PAGE)))
            want(image, start, MIN(end - start, IMAGE_PAGE));
    }
}

void image_prefetch(struct image *image, uint64_t offset, uint64_t size)
{
    if (image->memory || offset >= image->size || !size || image->read_error)
        return;
    size = MIN(MIN(size, IMAGE_MOST_BYTES), image->size - offset);
    uint64_t end = (offset + size - 1) / IMAGE_PAGE + 1;
    if (image->fd < 0 && begun_page(image, end - 1, offset + size - (end - 1) * IMAGE_PAGE))
        end--;
    for (uint64_t number = offset / IMAGE_PAGE; number < end;) {
        size_t count = 0;
        while (number + count < end && count < MOST_PAGES_A_READ && !whole_page(image, number + count))
            count++;
        if (count && image->fd >= 0)
            read_pages(image, number, count);
        else if (count)
            want(image, number * IMAGE_PAGE, count * IMAGE_PAGE);
        number += MAX(count, 1);
    }
}

enum presence image_read(struct image *image, uint64_t offset, void *out, size_t size)
{
    if (offset > image->size || size > image->size - offset)
        return ABSENT;
    if (image->memory) {
        memcpy(out, image->memory + offset, size);
        return PRESENT;
    }
    /* Most reads are of one word, next to the last. */
    if (size == sizeof(uint64_t) && image->last &&
        offset - image->last_number * IMAGE_PAGE <= IMAGE_PAGE - size &&
        offset % IMAGE_PAGE + size <= image->last->filled) {
        memcpy(out, image->last->bytes + offset % IMAGE_PAGE, sizeof(uint64_t));
        return PRESENT;
    }
    for (size_t done = 0, step; done < size; done += step) {
        uint64_t number = (offset + done) / IMAGE_PAGE, within = (offset + done) % IMAGE_PAGE;
        step = MIN(size - done, IMAGE_PAGE - within);
        struct image_page *page = begun_page(image, number, within + step);
        if (!page) {
            size_t left = size - done;
            image_prefetch(image, offset + done, image->fd < 0 ? left : MIN(left, MIB));
            if (!(page = whole_page(image, number)))
                return UNFETCHED;
        }
        copy((uint8_t *)out + done, page->bytes + within, step);
    }
    return PRESENT;
}

bool image_is_sparse(const struct image *image)
{
    return image->fd < 0 && !image->memory;
}

void image_settle(struct image *image)
{
    image->settled = true;
    image->wanted.count = 0;
}

bool image_is_settled(const struct image *image)
{
    return image->settled;
}

bool image_incomplete(const struct image *image)
{
    return image->wanted.count > 0;
}

void image_take_wanted(struct image *image, range_list *ranges)
{
    ranges_merge(&image->wanted, 0);
    vector_release(ranges);
    *ranges = image->wanted;
    image->wanted = (range_list){0};
}

int image_read_error(const struct image *image)
{
    return image->read_error;
}
