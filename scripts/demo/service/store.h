// A toy document store: a tree of documents, an inverted index and a write-ahead log.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

namespace leaf
{
struct Tenant {
    uint32_t boost;
};

struct Document {
    uint64_t key, version;
    char body[48];
    const Tenant *owner;
    Document *left, *right;
};

class Index
{
  public:
    void addPosting(uint64_t key, uint32_t term);
    uint32_t countMatches(uint32_t term) const;
    void mergeSegments();

  private:
    uint32_t postings[256] = {};
};

class WriteAheadLog
{
  public:
    WriteAheadLog();
    void append(const Document &document);
    void checkpoint();

  private:
    int file;
    char *pages;
    size_t used = 0;
};

class DocumentTree
{
  public:
    void updateDocument(uint64_t key, const char *body);
    const Document *findDocument(uint64_t key) const;
    uint32_t runQuery(const char *text);
    void compact();
    void takeSnapshot();
    void rotateLog();

  private:
    Document *insertNode(uint64_t key);
    void evictOldest();

    Document *root = nullptr;
    Index index;
    WriteAheadLog log;
    std::mutex treeLock, logLock;
};

// Throws std::invalid_argument for a body that is not a field.
uint32_t parseField(const char *body);
uint32_t checksum(const char *bytes, size_t size);
void waitForLock();
} // namespace leaf
