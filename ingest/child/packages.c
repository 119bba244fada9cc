#include "ingest/child/packages.h"

#include "analyzer/symbols/catalog.h"
#include "ingest/symbols/package.h"

#include <fts.h>

DEFINE_GUARD(FTS *, fts_close)

static void show_progress(void *child)
{
    child_show_progress(child);
}

static bool offer(struct child *child, const char *path, bool is_named)
{
    GUARD(package_release) struct package package = {0};
    if (package_is_possible(path))
        package_open(&package, path,
                     &(struct package_options){&child->options.cache, !is_named, show_progress, child});
    FOR_EACH (file, &package.files)
        analyzer_add_symbols(child->analyzer, file->path);
    return package.files.count;
}

static bool offer_those_in(struct child *child, const char *folder)
{
    char *roots[] = {(char *)folder, NULL};
    GUARD(fts_close) FTS *walk = fts_open(roots, FTS_LOGICAL, NULL);
    bool any = false;
    const FTSENT *entry;
    for (size_t seen = 0; walk && seen < MOST_CATALOG_FILES && (entry = fts_read(walk)); seen++)
        if (entry->fts_info == FTS_F && entry->fts_level > 0 && package_has_usual_name(entry->fts_name))
            any |= offer(child, entry->fts_path, false);
    return any;
}

bool child_offer_named_packages(struct child *child)
{
    if (child->packages >= NAMED_PACKAGES_OFFERED)
        return false;
    child->packages = NAMED_PACKAGES_OFFERED;
    bool any = false;
    FOR_EACH (path, &child->options.analyzer.symbols)
        any |= offer(child, *path, true);
    return any;
}

bool child_offer_found_packages(struct child *child)
{
    if (child->packages == ALL_PACKAGES_OFFERED)
        return false;
    child->packages = ALL_PACKAGES_OFFERED;
    bool any = false;
    FOR_EACH (path, &child->options.analyzer.symbols)
        any |= offer_those_in(child, *path);
    return any;
}
