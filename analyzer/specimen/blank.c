#include "analyzer/specimen/blank.h"

#include "analyzer/forensics/crash.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
enum { WORD = sizeof(uint64_t) };

/* One NUL parts two strings. Two in a row are in every pointer and every small number. */
static bool may_be_text(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 255, pairs = word | word >> 8 | 1ULL << 56;
    return !((pairs - ones) & ~pairs & ones << 7); /* no byte of `pairs` is zero */
}

static uint64_t *slot_of(const struct blanker *blanker, uint64_t word)
{
    size_t slot = (word * GOLDEN_RATIO) >> 40 & (blanker->capacity - 1);
    while (blanker->words[slot] && blanker->words[slot] != word)
        slot = (slot + 1) & (blanker->capacity - 1);
    return &blanker->words[slot];
}

/* The kernel leaves a gap of up to two pages under the strings. */
static char *skip_zeros(char *at, const char *end)
{
    static const char ZEROS[32];
    while (end - at >= (ptrdiff_t)sizeof ZEROS && !memcmp(at, ZEROS, sizeof ZEROS))
        at += sizeof ZEROS;
    while (at < end && !*at)
        at++;
    return at;
}

struct blanker blanker_make(struct process *process, const range_list *verbatim)
{
    struct blanker blanker = {memory_environment(process), verbatim, .capacity = 1};
    struct region known = environment_within_reach(process);
    /* The program's path follows, and a vector that was loaded near the end holds some of both. */
    size_t size = known.end - known.start + WORD;
    GUARD(free) char *text = must_allocate(size, 1);
    for (size_t at = 0, step; at < size; at += step) { /* page by page, since a stream may have lost one */
        step = MIN(size - at, PAGE - (known.start + at) % PAGE);
        memory_read_some(process, known.start + at, text + at, step);
    }
    size_t start = (size_t)(skip_zeros(text, text + size) - text);
    while (blanker.capacity < 2 * (size - start))
        blanker.capacity *= 2;
    blanker.words = must_allocate(blanker.capacity, WORD);
    for (uint64_t word, at = start; at + WORD <= size; at++) {
        memcpy(&word, text + at, WORD);
        if (may_be_text(word))
            *slot_of(&blanker, word) = word;
    }
    return blanker;
}

void blanker_release(struct blanker *blanker)
{
    free(blanker->words);
}

/* An entry counts only if it is whole, so no tail of a secret passes for one. */
static void blank_strings(struct region strings, uint64_t address, char *bytes, size_t size)
{
    uint64_t from = MAX(address, strings.start), to = MIN(address + size, strings.end);
    if (from >= to)
        return;
    char *first = bytes + (from - address), *end = bytes + (to - address);
    for (char *entry = first; (entry = skip_zeros(entry, end)) < end;) {
        size_t length = strnlen(entry, (size_t)(end - entry));
        if (entry == first || entry + length == end || !environment_is_read(entry))
            memset(entry, 0, length);
        entry += length;
    }
}

static bool touches(const range_list *ranges, uint64_t address)
{
    const struct range *range = vector_floor(ranges, address + WORD - 1);
    return range && (range->offset >= address || address - range->offset < range->size);
}

static bool covers(const range_list *ranges, uint64_t address, size_t size)
{
    const struct range *range = vector_floor(ranges, address);
    return range && size <= range->size && address - range->offset <= range->size - size;
}

/* Only whole aligned words: a match across two could reach by chance into a return address. */
static void mask_copies(const struct blanker *blanker, uint64_t address, char *bytes, size_t size)
{
    for (uint64_t word, at = -address % WORD; at + WORD <= size; at += WORD) {
        memcpy(&word, bytes + at, WORD);
        if (!word || !may_be_text(word) || !*slot_of(blanker, word) ||
            touches(blanker->verbatim, address + at))
            continue;
        for (char *byte = bytes + at; byte < bytes + at + WORD; byte++)
            *byte = *byte ? '*' : '\0';
    }
}

void blanker_apply(const struct blanker *blanker, uint64_t address, char *bytes, size_t size)
{
    blank_strings(blanker->strings, address, bytes, size);
    if (!covers(blanker->verbatim, address, size))
        mask_copies(blanker, address, bytes, size);
}
