/* The builds whose binary or debug info was lacking when crashes were analyzed. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

struct lacking_build {
    const char *module, *build_id;
    bool is_binary; /* that is lacking, and not only its debug info */
    int64_t crashes;
};

/* What is remembered of the lists of modules that have been read, for one epoch of the table. A zeroed one
 * is empty. */
struct lacking {
    VECTOR(struct lacking_build) builds;
    struct map places, lists;
    struct arena arena;
};
void lacking_release(struct lacking *lacking);

struct lacking_builds {
    struct lacking_build *items;
    size_t count, total;
};

struct web_page;
/* The first `most` of the whole fleet's, in the page's arena: binaries first, then most crashes. */
struct lacking_builds lacking_builds(struct web_page *page, size_t most);
