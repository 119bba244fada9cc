#include "ci/release.h"

#include "ingest/sources/listing.h"
#include "ingest/symbols/package.h"

#include <errno.h>
#include <unistd.h>

#define NO_BUILD_ID "it has no build id; link it with -Wl,--build-id"

static void offer_package(struct binaries *binaries, const struct source_entry *entry, release_failure *fail)
{
    GUARD(package_release) struct package package = {0};
    package_open(&package, entry->location,
                 &(struct package_options){&binaries->cache, .stops_at_core = !entry->named});
    if (package.problem && (entry->named || package.files.count))
        fail(binaries->context, entry->source, package.problem, true);
    FOR_EACH (member, &package.files) {
        GUARD(elf_file_close) struct elf_file *file = elf_file_open(member->path);
        const char *source = arena_format(&package.arena, "%s%s", entry->source, member->member);
        if (file && *file->build_id)
            binaries_offer(binaries, file, source);
        else if (file)
            fail(binaries->context, source, NO_BUILD_ID, false);
    }
}

void release_offer(struct binaries *binaries, const text_list *paths, release_failure *fail)
{
    GUARD(listing_release) struct source_listing listing = {.spool_limit = 0};
    FOR_EACH (path, paths)
        listing_add_local(&listing, *path);
    FOR_EACH (failure, &listing.failures)
        fail(binaries->context, failure->source, failure->reason, true);
    FOR_EACH (entry, &listing.entries) {
        GUARD(elf_file_close) struct elf_file *file = elf_file_open(entry->location);
        if (file && *file->build_id)
            binaries_offer(binaries, file, file->path);
        else if (file)
            fail(binaries->context, entry->source, NO_BUILD_ID, entry->named);
        else if (access(entry->location, R_OK))
            fail(binaries->context, entry->source, strerror(errno), true);
        else if (entry->named || package_has_usual_name(entry->location))
            offer_package(binaries, entry, fail);
    }
}
