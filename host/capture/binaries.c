#include "host/capture/binaries.h"

#include "base/system/file.h"
#include "base/text.h"
#include "ingest/sources/listing.h"
#include "ingest/symbols/build_id.h"
#include "net/url.h"

#include <inttypes.h>

enum { CHUNK_BYTES = 1 << 20 };

struct wish {
    const char *path, *name;
    const char *build_id; /* NULL if the core gives none */
};

struct mapped_binary {
    int fd;
    struct stat status;
    char id[BUILD_ID_TEXT_SIZE];
};

static bool open_if_right(int handle, const struct wish *wish, struct mapped_binary *binary)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    GUARD(close) int fd = file_open_regular(link, &binary->status);
    if (fd < 0 || !build_id_read(fd, binary->id) || (wish->build_id && strcmp(wish->build_id, binary->id)))
        return false;
    if (!*binary->id)
        snprintf(binary->id, sizeof binary->id, "%016" PRIx64, stamp_of_file(&binary->status));
    binary->fd = fd;
    fd = -1;
    return true;
}

static bool find(const struct dying *dying, const struct wish *wish, struct mapped_binary *binary)
{
    FOR_EACH (file, &dying->code)
        if (!strcmp(file->name, wish->name) && open_if_right(file->handle, wish, binary))
            return true;
    /* Without the process, only a build id shows that a file here is the one that it had. */
    GUARD(close) int handle = dying->found || wish->build_id ? dying_find(dying, wish->path) : -1;
    return handle >= 0 && open_if_right(handle, wish, binary);
}

static bool copy(struct program_folder *program_folder, const struct mapped_binary *binary, const char *name,
                 struct error *error)
{
    uint64_t size = binary->status.st_size;
    GUARD(incoming_free) struct incoming *file = incoming_new(program_folder, STORED_BINARY, NULL, error);
    GUARD(free) char *chunk = must_allocate(CHUNK_BYTES, 1);
    if (!file || !incoming_reserve(file, size, error))
        return false;
    for (uint64_t done; (done = incoming_size(file)) < size;) {
        ssize_t got = fd_read_at(binary->fd, chunk, MIN(size - done, CHUNK_BYTES), done);
        if (got <= 0)
            return failure(error, "it cannot be read to its end");
        if (!incoming_write(file, chunk, got, error))
            return false;
    }
    return incoming_keep_binary(file, binary->id, name, error);
}

static bool save(struct program_folder *program_folder, const struct dying *dying, const struct wish *wish,
                 struct binary_counts *counts, struct error *error)
{
    struct mapped_binary binary;
    if (wish->build_id && !is_build_id(wish->build_id))
        return failure(error, "its build id makes no sense");
    if (wish->build_id && program_folder_use_binary(program_folder, wish->build_id, wish->name))
        return ++counts->present;
    if (!find(dying, wish, &binary))
        return failure(error, "no file there is the one that the process had%s",
                       dying->found ? "" : "; the process is gone, or --pid was not given");
    bool present = program_folder_use_binary(program_folder, binary.id, wish->name);
    bool saved = !present && copy(program_folder, &binary, wish->name, error);
    close_guard(&binary.fd);
    counts->present += present;
    counts->saved += saved;
    return present || saved;
}

struct binary_counts binaries_save(struct program_folder *program_folder, const struct dying *dying,
                                   const json_t *modules, void (*warn)(const char *message))
{
    GUARD(arena_release) struct arena arena = {0};
    struct binary_counts counts = {0};
    FOR_EACH_ITEM (module, modules) {
        const char *encoded = json_member_text(module, "path") ?: "";
        const char *path = url_decode(&arena, encoded, strlen(encoded));
        struct wish wish = {path, path_base_name(path), json_member_text(module, "build_id")};
        struct error error;
        if (save(program_folder, dying, &wish, &counts, &error))
            continue;
        error_prefix(&error, "%.300s is not saved", path);
        warn(error.message);
        counts.lacking++;
    }
    return counts;
}
