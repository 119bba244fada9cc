#include "ci/release.h"

#include "base/text.h"
#include "ingest/sources/listing.h"
#include "ingest/symbols/package.h"

#include <errno.h>
#include <unistd.h>

/* A .dwp package, which waits until every binary is known. */
struct dwp_file {
    const char *path, *source;
};

struct release_offering {
    struct binaries *binaries;
    release_failure *fail;
    VECTOR(struct dwp_file) dwp_files;
};

static void offer_file(struct release_offering *offering, const struct elf_file *file, const char *source,
                       bool is_named)
{
    struct arena *arena = &offering->binaries->arena;
    if (*file->build_id)
        binaries_offer(offering->binaries, file, source);
    else if (file->is_dwp)
        *vector_add(&offering->dwp_files) =
            (struct dwp_file){arena_copy(arena, file->path), arena_copy(arena, source)};
    else
        offering->fail(offering->binaries->context, source, "it has no build id; link it with -Wl,--build-id",
                       is_named);
}

static void offer_package(struct release_offering *offering, const struct source_entry *entry)
{
    struct binaries *binaries = offering->binaries;
    GUARD(package_release) struct package package = {0};
    package_open(&package, entry->location,
                 &(struct package_options){&binaries->cache, .stops_at_core = !entry->named});
    if (package.problem && (entry->named || package.files.count))
        offering->fail(binaries->context, entry->source, package.problem, true);
    FOR_EACH (member, &package.files) {
        GUARD(elf_file_close) struct elf_file *file = elf_file_open(member->path);
        if (file)
            offer_file(offering, file, arena_format(&package.arena, "%s%s", entry->source, member->member),
                       false);
    }
}

/* NAME.dwp belongs to the binary NAME beside it, or else to the only one of that name. NULL if there is none.
 */
static const char *owner_of(const struct binaries *binaries, const char *source)
{
    GUARD(free) char *stem = must_copy(source);
    if (text_ends_with(stem, ".dwp"))
        stem[strlen(stem) - strlen(".dwp")] = '\0';
    const char *namesake = NULL;
    bool is_ambiguous = false;
    FOR_EACH (binary, &binaries->offered) {
        if (text_equal(binary->source, stem))
            return binary->build_id;
        if (!text_equal(member_name(binary->source), member_name(stem)))
            continue;
        is_ambiguous |= namesake && !text_equal(namesake, binary->build_id);
        namesake = binary->build_id;
    }
    return is_ambiguous ? NULL : namesake;
}

static void offer_dwp_files(const struct release_offering *offering)
{
    FOR_EACH (dwp, &offering->dwp_files) {
        const char *owner = owner_of(offering->binaries, dwp->source);
        GUARD(elf_file_close) struct elf_file *file = owner ? elf_file_open(dwp->path) : NULL;
        if (file)
            binaries_offer_dwp(offering->binaries, file, dwp->source, owner);
        else
            offering->fail(offering->binaries->context, dwp->source,
                           "push NAME.dwp together with its binary NAME", true);
    }
}

void release_offer(struct binaries *binaries, const text_list *paths, release_failure *fail)
{
    struct release_offering offering = {binaries, fail};
    GUARD(listing_release) struct source_listing listing = {.spool_limit = 0};
    FOR_EACH (path, paths)
        listing_add_local(&listing, *path);
    FOR_EACH (failure, &listing.failures)
        fail(binaries->context, failure->source, failure->reason, true);
    FOR_EACH (entry, &listing.entries) {
        GUARD(elf_file_close) struct elf_file *file = elf_file_open(entry->location);
        if (file)
            offer_file(&offering, file, file->path, entry->named);
        else if (access(entry->location, R_OK))
            fail(binaries->context, entry->source, strerror(errno), true);
        else if (entry->named || package_has_usual_name(entry->location))
            offer_package(&offering, entry);
    }
    offer_dwp_files(&offering);
    vector_release(&offering.dwp_files);
}
