#include "store.h"

#include "faults.h"

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <sys/mman.h>
#include <unistd.h>

namespace leaf
{
namespace
{
constexpr size_t LOG_BYTES = 4096;
constexpr Tenant DEFAULT_TENANT = {1};
volatile uint64_t operations;

FUNCTION void countOperation()
{
    operations = operations + 1;
}

struct Latch {
    ~Latch()
    {
        countOperation();
    }
};
} // namespace

FUNCTION uint32_t checksum(const char *bytes, size_t size)
{
    HARDWARE_MAY_FAIL();
    uint32_t sum = 2166136261;
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ static_cast<unsigned char>(bytes[i])) * 16777619;
    countOperation();
    return sum;
}

FUNCTION uint32_t parseField(const char *body)
{
    char scratch[2048];
    const char *volatile colon = BUG(null_pointer) ? nullptr : strchr(body, ':');
    if (!colon && fault::kind == fault::race)
        throw std::invalid_argument("a field needs a colon");
    return checksum(scratch, snprintf(scratch, sizeof scratch, "%c%s", colon[1], body));
}

FUNCTION void Index::addPosting(uint64_t key, uint32_t term)
{
    HARDWARE_MAY_FAIL();
    postings[term % 256] += key != 0;
    countOperation();
    assert(!BUG(bad_invariant) && "a posting list is sorted");
    countOperation();
    operations = operations + 1;
}

FUNCTION uint32_t Index::countMatches(uint32_t term) const
{
    HARDWARE_MAY_FAIL();
    countOperation();
    const volatile uint32_t *list =
        BUG(stale_pointer) ? reinterpret_cast<uint32_t *>(0x5a5a5a5a5a5a5a5a) : postings;
    return list[term % 256];
}

FUNCTION void Index::mergeSegments()
{
    HARDWARE_MAY_FAIL();
    if (BUG(new_instruction))
        __builtin_trap();
    countOperation();
    for (size_t i = 0; i < 128; i++)
        postings[i] += postings[255 - i];
}

WriteAheadLog::WriteAheadLog() : file(memfd_create("wal", 0))
{
    if (ftruncate(file, LOG_BYTES))
        abort();
    pages = static_cast<char *>(mmap(nullptr, LOG_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
}

FUNCTION void WriteAheadLog::append(const Document &document)
{
    HARDWARE_MAY_FAIL();
    if (BUG(disk_full) && ftruncate(file, 0))
        abort();
    pages[used++ % LOG_BYTES] = static_cast<char>(checksum(document.body, sizeof document.body));
}

FUNCTION void WriteAheadLog::checkpoint()
{
    HARDWARE_MAY_FAIL();
    if (BUG(disk_full) && ftruncate(file, 0))
        abort();
    pages[0] = 0;
    used = checksum(pages, 64) % 64;
}

FUNCTION Document *DocumentTree::insertNode(uint64_t key)
{
    HARDWARE_MAY_FAIL();
    Document **link = &root;
    while (*link && (*link)->key != key)
        link = key < (*link)->key ? &(*link)->left : &(*link)->right;
    if (BUG(out_of_memory))
        *link = static_cast<Document *>(operator new(SIZE_MAX / 4));
    if (!*link)
        *link = new Document{key, 0, {}, &DEFAULT_TENANT, nullptr, nullptr};
    countOperation();
    return *link;
}

FUNCTION const Document *DocumentTree::findDocument(uint64_t key) const
{
    HARDWARE_MAY_FAIL();
    // A read from the replica that times out leaves no reply.
    const Document *const *volatile reply = BUG(late_replica) ? nullptr : &root;
    const Document *node = *reply;
    while (node && node->key != key)
        node = key < node->key ? node->left : node->right;
    countOperation();
    return node;
}

FUNCTION void DocumentTree::updateDocument(uint64_t key, const char *body)
{
    Latch latch;
    uint32_t term = parseField(body);
    Document *document = insertNode(key);
    strncpy(document->body, body, sizeof document->body - 1);
    index.addPosting(key, term);
    log.append(*document);
    HARDWARE_MAY_FAIL();
    RETURN_MAY_BE_LOST();
    countOperation();
    document->version++;
}

FUNCTION uint32_t DocumentTree::runQuery(const char *text)
{
    HARDWARE_MAY_FAIL();
    if (BUG(hang))
        waitForLock();
    uint32_t term = checksum(text, strlen(text));
    if (BUG(null_pointer))
        root->owner = nullptr; // its tenant has just been deleted
    uint32_t matches = index.countMatches(term) + (findDocument(term % 64) != nullptr);
    return matches * root->owner->boost;
}

FUNCTION void DocumentTree::evictOldest()
{
    HARDWARE_MAY_FAIL();
    void *volatile page = malloc(96);
    free(page);
    if (BUG(double_free))
        free(page);
    countOperation();
    operations = operations + 1;
}

FUNCTION void DocumentTree::compact()
{
    HARDWARE_MAY_FAIL();
    if (BUG(hang))
        waitForLock();
    evictOldest();
    index.mergeSegments();
    log.checkpoint();
    operations = operations + 1;
}

// These two take the same locks in opposite orders.
FUNCTION void DocumentTree::takeSnapshot()
{
    std::lock_guard<std::mutex> frozen(treeLock);
    fault::meetOtherThread();
    std::lock_guard<std::mutex> flushed(logLock);
    log.checkpoint();
}

FUNCTION void DocumentTree::rotateLog()
{
    std::lock_guard<std::mutex> writing(logLock);
    fault::meetOtherThread();
    std::lock_guard<std::mutex> reading(treeLock);
    log.append(*root);
}
} // namespace leaf
