// usage: generated fault|allocate. The first faults in code that it has made, as a JIT compiler does.
#include <cstring>
#include <sys/mman.h>
#include <vector>

__attribute__((noinline)) static int enter(void *code)
{
    return reinterpret_cast<int (*)(int *)>(code)(nullptr) + 1;
}

__attribute__((noinline)) static size_t reserve(size_t size)
{
    static std::vector<char> room;
    room.resize(size);
    return room.size();
}

int main(int argc, char **argv)
{
    if (!strcmp(argv[1], "allocate"))
        return reserve(size_t(argc) << 55) != 0;
#ifdef __aarch64__
    static const unsigned LOAD[] = {0xb9400000, 0xd65f03c0};
#else
    static const unsigned char LOAD[] = {0x55, 0x48, 0x89, 0xe5, 0x8b, 0x07, 0x5d, 0xc3};
#endif
    void *code = mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, LOAD, sizeof LOAD);
    return enter(code) + 1;
}
