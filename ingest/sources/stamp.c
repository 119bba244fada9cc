#include "ingest/sources/stamp.h"

uint64_t stamp_number(uint64_t stamp, uint64_t number)
{
    stamp = (stamp + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9 ^ number;
    stamp = (stamp ^ stamp >> 31) * 0x94d049bb133111eb;
    return stamp ^ stamp >> 29;
}

uint64_t stamp_bytes(uint64_t stamp, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, MIN(sizeof word, length - at));
        stamp = stamp_number(stamp, word);
    }
    return stamp_number(stamp, length);
}

uint64_t stamp_text(uint64_t stamp, const char *text)
{
    return stamp_bytes(stamp, text, text ? strlen(text) : 0);
}

uint64_t stamp_of_file(const struct stat *status)
{
    uint64_t stamp = stamp_number(status->st_size, status->st_mtim.tv_sec);
    return stamp_number(stamp_number(stamp, status->st_ctim.tv_sec), status->st_ctim.tv_nsec);
}
