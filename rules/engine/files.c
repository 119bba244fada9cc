#include "rules/engine/files.h"

#include "base/asset.h"
#include "base/encoding.h"
#include "base/system/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>

void rule_files_release(struct rule_files *files)
{
    free(files->items);
    arena_release(&files->arena);
    *files = (struct rule_files){0};
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct rule_file *)a)->path, ((const struct rule_file *)b)->path);
}

void rule_files_add(struct rule_files *files, const struct rule_file *file)
{
    struct arena *arena = &files->arena;
    struct rule_file *slot =
        files->count ? bsearch(file, files->items, files->count, sizeof *file, by_path) : NULL;
    *(slot ? slot : vector_add(files)) = (struct rule_file){
        arena_copy(arena, file->path), arena_copy(arena, file->shown), arena_copy(arena, file->text)};
    vector_sort(files, by_path);
}

void rule_files_add_built_in(struct rule_files *files)
{
    for (const struct asset *asset = rules_assets; asset->path; asset++)
        if (!text_ends_with(asset->path, ".sql"))
            rule_files_add(files, &(struct rule_file){asset->path, asset->path, asset->text});
}

/* Turns CR LF and CR into LF. */
static void unify_line_ends(struct buffer *text)
{
    size_t kept = 0;
    for (size_t at = 0; at < text->size; at++) {
        if (text->data[at] != '\r')
            text->data[kept++] = text->data[at];
        else if (text->data[at + 1] != '\n')
            text->data[kept++] = '\n';
    }
    buffer_truncate(text, kept);
}

static bool add_file(struct rule_files *files, const char *path, const char *shown, struct error *error)
{
    GUARD(buffer_release) struct buffer text = {.limit = MOST_RULE_FILE_BYTES};
    struct stat status;
    if (!stat(shown, &status) && !S_ISREG(status.st_mode))
        return failure(error, "%s: is not a regular file", shown);
    if (files->count >= MOST_RULE_FILES)
        return failure(error, "%s: more than the limit of %d rule files", shown, MOST_RULE_FILES);
    size_t line;
    if (!file_read(shown, &text, error))
        return false;
    if (!text_decode(&text, &line))
        return failure(error, "%s:%zu: is not UTF-8 text; save it as UTF-8", shown, line);
    unify_line_ends(&text);
    rule_files_add(files, &(struct rule_file){path, shown, buffer_text(&text)});
    return true;
}

/* `inner` is "" for the folder itself, which holds the lists, or a sub-folder of rules with its slash. */
static bool add_listing(struct rule_files *files, const char *folder, const char *inner, struct error *error)
{
    GUARD(free) char *listed = must_format("%s/%s", folder, inner);
    GUARD(closedir) DIR *listing = opendir(listed);
    if (!listing)
        return (*inner && errno == ENOENT) || failure_errno(error, "cannot read the rules in %s", listed);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        GUARD(free) char *path = must_format("%s%s", inner, entry->d_name);
        GUARD(free) char *shown = must_format("%s/%s", folder, path);
        if (entry->d_name[0] == '.')
            continue;
        if (strrchr(path, '.'))
            text_lower(strrchr(path, '.'));
        if (!*inner && text_ends_with(path, ".rule"))
            return failure(error, "%s: move it into labels/ or tags/, to say which it is", shown);
        if (text_ends_with(path, *inner ? ".rule" : ".list") && !add_file(files, path, shown, error))
            return false;
    }
    return true;
}

bool rule_files_add_folders(struct rule_files *files, const text_list *folders, struct error *error)
{
    if (!folders)
        return true;
    FOR_EACH (folder, folders)
        if (!add_listing(files, *folder, "", error) || !add_listing(files, *folder, "labels/", error) ||
            !add_listing(files, *folder, "tags/", error))
            return false;
    return true;
}
