#include "ingest/sources/listing.h"

#include "base/stop.h"
#include "base/text.h"
#include "net/url.h"
#include "record/facts/collectors.h"
#include "record/facts/companions.h"

#include <unistd.h>

struct listed_companion {
    uint64_t stamp;
    bool used;
};

bool listing_add(struct source_listing *listing, struct source_entry entry)
{
    if (listing->entries.count >= LISTING_MOST_ENTRIES) {
        listing_fail(listing, entry.source, "more than 20 million files in one run; give a narrower source");
        return false;
    }
    entry.listed_source = listing->sources.count;
    *vector_add(&listing->entries) = entry;
    return true;
}

void listing_fail(struct source_listing *listing, const char *source, const char *reason)
{
    *vector_add(&listing->failures) =
        (struct failure){arena_copy(&listing->arena, source), arena_copy(&listing->arena, reason), true};
}

static void note_companion(struct source_listing *listing, const char *source, uint64_t stamp)
{
    struct listed_companion *companion = arena_allocate(&listing->arena, 1, sizeof *companion);
    companion->stamp = stamp;
    map_add(&listing->companions, source, strlen(source))->value = companion;
}

static struct listed_companion *listed_companion(const struct source_listing *listing, const char *source)
{
    return map_get(&listing->companions, source, strlen(source));
}

static void pair(struct source_listing *listing, struct source_entry *entry)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) text_list paths = {0};
    companion_paths(&arena, entry->source, &paths);
    FOR_EACH (path, &paths) {
        struct stat status;
        if (entry->named && entry->source == entry->location && !stat(*path, &status) &&
            S_ISREG(status.st_mode))
            note_companion(listing, *path, stamp_of_file(&status));
        struct listed_companion *companion = listed_companion(listing, *path);
        if (!companion)
            continue;
        companion->used = true;
        if (entry->stamp)
            entry->stamp = stamp_number(entry->stamp, companion->stamp);
    }
}

static void pair_all(struct source_listing *listing)
{
    FOR_EACH (entry, &listing->entries)
        if (entry->stamp && companion_possible(entry->source))
            note_companion(listing, entry->source, entry->stamp);
    FOR_EACH (entry, &listing->entries)
        if (entry->named || listing->companions.count)
            pair(listing, entry);
    size_t kept = 0;
    FOR_EACH (entry, &listing->entries) {
        const struct listed_companion *companion = listed_companion(listing, entry->source);
        if (!companion || !companion->used)
            listing->entries.items[kept++] = *entry;
    }
    listing->entries.count = kept;
}

static int by_source(const void *a, const void *b)
{
    return strcmp(((const struct source_entry *)a)->source, ((const struct source_entry *)b)->source);
}

/* Links stay as they are, so that a folder has the same name when it is gone. */
static const char *folder_name(struct arena *arena, const char *path)
{
    GUARD(free) char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    path += text_starts_with(path, "./") ? 2 : 0;
    const char *whole = here ? arena_format(arena, "%s/%s", here, strcmp(path, ".") ? path : "") : path;
    return strcmp(whole, "/") ? url_without_final_slash(arena, whole) : "/";
}

static void list_source(struct source_listing *listing, const char *source)
{
    size_t first = listing->entries.count, failures = listing->failures.count, listed = listing->listed.count;
    bool remote = is_url(source);
    (remote ? listing_add_remote : listing_add_local)(listing, source);
    size_t count = listing->entries.count - first;
    if (count > 1)
        qsort(listing->entries.items + first, count, sizeof(struct source_entry), by_source);
    struct listed_source *outcome = vector_add(&listing->sources);
    if (count == 1 && listing->entries.items[first].named)
        return;
    outcome->name = remote ? listing->listed.items[listed] : folder_name(&listing->arena, source);
    /* A folder has answered even if one within it is closed to us. */
    if (listing->failures.count > failures && (remote || access(source, R_OK | X_OK)))
        outcome->problem = listing->failures.items[failures].reason;
}

void listing_make(struct source_listing *listing, const text_list *sources)
{
    FOR_EACH (source, sources)
        if (!stop_requested())
            list_source(listing, *source);
    pair_all(listing);
}

static bool on_the_web(const struct source_entry *entry)
{
    return entry->service && !*entry->service->name;
}

const char *entry_path(struct arena *arena, const struct source_entry *entry)
{
    return on_the_web(entry) ? url_decode(arena, entry->source, strlen(entry->source)) : entry->source;
}

/* A companion lies where its core does, and a URL's query, which may be the credential, goes with it. */
static const char *companion_location(struct arena *arena, const struct source_entry *entry,
                                      const char *source)
{
    if (!on_the_web(entry))
        return source + (entry->service ? strlen(entry->service->name) : 0);
    const char *origin = url_origin(arena, entry->location);
    return arena_format(arena, "%s%s%s", origin, source + strlen(url_origin(arena, source)),
                        entry->location + strcspn(entry->location, "?#"));
}

static void add_companions(const struct source_listing *listing, const struct source_entry *entry,
                           struct input *input)
{
    struct arena *arena = &input->arena;
    bool guessed = entry->service && entry->size < 0;
    if (guessed ? !strcmp(entry->source, url_origin(arena, entry->source)) : !listing->companions.count)
        return;
    GUARD(vector_release) text_list paths = {0};
    companion_paths(arena, entry->source, &paths);
    FOR_EACH (path, &paths)
        if (guessed || listed_companion(listing, *path))
            *vector_add(&input->companions) =
                (struct companion){*path, companion_location(arena, entry, *path), guessed};
}

struct input *listing_input(const struct source_listing *listing, const struct source_entry *entry)
{
    struct input *input = input_new(entry->source);
    input->service = entry->service;
    input->location = arena_copy(&input->arena, entry->location);
    input->folder = arena_copy(&input->arena, entry->folder);
    input->named = entry->named;
    if (entry->listed_source < listing->sources.count)
        input->listed_in = arena_copy(&input->arena, listing->sources.items[entry->listed_source].name);
    input->stamp = entry->stamp;
    input->version.size = entry->size < 0 ? (struct maybe){0} : known(entry->size);
    facts_offer_time(&input->facts, ORIGIN_FILE_TIME, entry->modified);
    facts_from_name(&input->facts, entry_path(&input->arena, entry));
    add_companions(listing, entry, input);
    return input;
}

void listing_release(struct source_listing *listing)
{
    FOR_EACH (spool, &listing->spools)
        close(*spool);
    vector_release(&listing->spools);
    vector_release(&listing->entries);
    vector_release(&listing->sources);
    vector_release(&listing->failures);
    vector_release(&listing->listed);
    map_release(&listing->companions);
    arena_release(&listing->arena);
}
