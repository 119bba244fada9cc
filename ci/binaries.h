/* Binaries and debug files on their way to the service, which is sent only what it lacks. */
#pragma once

#include "analyzer/symbols/finder.h"
#include "ingest/client/client.h"
#include "ingest/input.h"
#include "ingest/symbols/cache.h"

struct ci_binary {
    const char *path, *build_id;
    const char *source; /* what the user calls it */
    uint64_t size;
    bool has_code, has_dwarf, has_symtab, is_dwp;
};

struct binaries {
    struct finder finder; /* for binaries_offer_for */
    /* Told of each file once it is settled: `refusal` says why the service would not take it, or is NULL. May
     * be NULL. */
    void (*settled)(void *context, const struct ci_binary *binary, bool sent, const char *refusal);
    void *context;
    struct symbol_cache cache; /* for release_offer, which unpacks packages */

    struct arena arena;
    struct map sought; /* build ids */
    VECTOR(struct ci_binary) offered;
};
void binaries_release(struct binaries *binaries);
#define binaries_release_guard binaries_release

/* The file must have a build id. */
void binaries_offer(struct binaries *binaries, const struct elf_file *file, const char *source);
/* Offers a .dwp package as that of a build. */
void binaries_offer_dwp(struct binaries *binaries, struct elf_file *dwp, const char *source,
                        const char *build_id);
/* Offers the files, as far as they are here, of the modules that a crash's stack enters. */
void binaries_offer_for(struct binaries *binaries, const struct finding *finding);
/* Sends those of the offered files that the service lacks. False if it is down or refuses the token. */
MUST_CHECK bool binaries_send(struct binaries *binaries, struct client *client, struct error *error);
