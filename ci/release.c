#include "ci/release.h"

#include "ingest/sources/listing.h"

#include <errno.h>
#include <unistd.h>

void release_offer(struct binaries *binaries, const text_list *paths,
                   void (*fail)(void *context, const char *path, const char *reason, bool fatal))
{
    GUARD(listing_release) struct source_listing listing = {.spool_limit = 0};
    FOR_EACH (path, paths)
        listing_add_local(&listing, *path);
    FOR_EACH (failure, &listing.failures)
        fail(binaries->context, failure->source, failure->reason, true);
    FOR_EACH (entry, &listing.entries) {
        GUARD(elf_file_close) struct elf_file *file = elf_file_open(entry->location);
        if (file && *file->build_id)
            binaries_offer(binaries, file);
        else if (file)
            fail(binaries->context, entry->source, "it has no build id; link it with -Wl,--build-id",
                 entry->named);
        else if (access(entry->location, R_OK))
            fail(binaries->context, entry->source, strerror(errno), true);
        else if (entry->named)
            fail(binaries->context, entry->source,
                 "not a 64-bit ELF program, library or debug file; unpack an archive first", true);
    }
}
