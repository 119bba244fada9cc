/* A bad pointer that was read from freed memory, as far as its value shows. */
#include "analyzer/forensics/crash.h"

enum { PAGE_BITS = 12, CHUNK_ALIGNMENT = 16, LARGEST_CACHED_CHUNK = 1040 };

/* Bytes that mark memory as not yet written, such as jemalloc's 0xa5, are left out. */
static const struct {
    uint64_t value;
    const char *meaning;
} POISONS[] = {
    {0x5a5a5a5a5a5a5a5a, "jemalloc fills freed memory with 0x5a"},
    {0x6b6b6b6b6b6b6b6b, "slab allocators fill freed memory with 0x6b"},
    {0x7f7f7f7f7f7f7f7f, "PostgreSQL fills freed memory with 0x7f"},
    {0x8f8f8f8f8f8f8f8f, "MySQL and MariaDB fill freed memory with 0x8f"},
    {0xcdcdcdcdcdcdcdcd, "tcmalloc's debug allocator fills freed memory with 0xcd"},
    {0xdddddddddddddddd, "Python and other debug allocators fill freed memory with 0xdd"},
    {0xdfdfdfdfdfdfdfdf, "mimalloc fills freed memory with 0xdf"},
    {0xe5e5e5e5e5e5e5e5, "Mozilla's allocator fills freed memory with 0xe5"},
    {0xefefefefefefefef, "PartitionAlloc fills freed memory with 0xef"},
    {0xfeeefeeefeeefeee, "programs mark freed memory with 0xfeeefeee"},
    {0xdeadbeefdeadbeef, "programs mark dead pointers with 0xdeadbeef"},
    {0xdeadbeef, "programs mark dead pointers with 0xdeadbeef"},
    {0xdead000000000100, "lists in the style of Linux mark a removed entry with 0xdead000000000100"},
};

/* The pointer may have had a member's offset added to it, or taken from it. */
static const char *poison_near(uint64_t pointer)
{
    for (size_t i = 0; i < COUNT_OF(POISONS); i++)
        if (pointer - POISONS[i].value + PAGE < 2 * PAGE)
            return POISONS[i].meaning;
    return NULL;
}

/* glibc starts a freed chunk with the address of the next free one, or 0, mixed with its own page number. A
 * key follows. Whether `chunk` is such a one, and the pointer is one of those two words. */
static bool is_from_freed_chunk(struct process *process, uint64_t chunk, uint64_t pointer)
{
    uint64_t words[3];
    if (chunk % CHUNK_ALIGNMENT || !memory_allows(process, chunk, PF_W) ||
        !memory_read(process, chunk - 8, words, sizeof words))
        return false;
    uint64_t size = words[0] & -(uint64_t)8, next = words[1] ^ chunk >> PAGE_BITS;
    bool is_link = !next || (next % CHUNK_ALIGNMENT == 0 && memory_allows(process, next, PF_W));
    return (pointer == words[1] || pointer == words[2]) && is_link && !memory_allows(process, words[1], 0) &&
           size % CHUNK_ALIGNMENT == 0 && size > CHUNK_ALIGNMENT && size <= LARGEST_CACHED_CHUNK;
}

/* The last chunk of a list holds its page number alone, which tells even when no register has its address. */
static bool is_glibc_link(struct crash *crash, uint64_t pointer)
{
    struct process *process = crash->process;
    for (int number = 0; number < process->arch->register_count; number++)
        if (is_from_freed_chunk(process, crash->registers.value[number], pointer))
            return true;
    uint64_t page = pointer << PAGE_BITS;
    if (pointer <= UINT32_MAX || page >> PAGE_BITS != pointer || !memory_allows(process, page, PF_W))
        return false;
    /* In a vast heap, any number of that size would be some page's. */
    struct region heap = memory_region(process, page);
    return heap.end - heap.start <= GIB && !region_has(heap, crash_sp(crash));
}

void crash_find_poison(struct crash *crash)
{
    struct features *features = &crash->record->features;
    struct maybe fault = crash->record->fault_address;
    if (!features->near_null.known || features->near_null.value || features->fault_mapped.value ||
        features->flipped_bit.known)
        return;
    uint64_t pointer = (uint64_t)fault.value;
    if (crash->operand && !crash->walk.arrival.kind && crash->operand->base != NO_REGISTER)
        pointer = crash->registers.value[crash->operand->base];
    features->poison = poison_near(pointer) ?: poison_near((uint64_t)fault.value);
    if (!features->poison && is_glibc_link(crash, pointer))
        features->poison = "glibc writes such a word at the start of a freed chunk";
}
