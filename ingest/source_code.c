#include "ingest/source_code.h"

#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
#include "ingest/symbols/build_id.h"
#include "net/url.h"

#include <inttypes.h>

enum { LINES_AROUND = 2, LONGEST_LINE = 200, EXCERPTS_A_STACK = 4, MOST_EXCERPTS = 16, MOST_LINKS = 256 };
#define LARGEST_SOURCE (16 * MIB)

struct source_search {
    const struct source_code_options *options;
    struct record *record;
    size_t excerpts, links;
    bool debuginfod_failed;
};

/* A crafted record must not get a checkout's keys or settings shown. */
static bool is_source_file(const char *path)
{
    static const char *const ENDINGS[] = {".c",   ".h", ".cc",  ".hh",  ".cpp", ".hpp", ".cxx",
                                          ".hxx", ".C", ".inc", ".inl", ".ipp", ".tcc", ".cu",
                                          ".S",   ".s", ".go",  ".rs",  ".py",  NULL};
    return text_among(strrchr(path, '.'), ENDINGS);
}

/* The longest end of a path that is a file in the folder, or NULL. A link may not lead out of the folder. */
static const char *find_in_folder(struct arena *arena, const char *folder, const char *path,
                                  const char **found)
{
    GUARD(free) char *root = realpath(folder, NULL);
    for (const char *end = path; root && end; end = strchr(end, '/')) {
        end += strspn(end, "/");
        if (*end == '.' || strstr(end, "/."))
            continue;
        GUARD(free) char *real = realpath(arena_format(arena, "%s/%s", root, end), NULL);
        if (text_starts_with(real, arena_format(arena, "%s/", strcmp(root, "/") ? root : ""))) {
            *found = arena_copy(arena, real);
            return end;
        }
    }
    return NULL;
}

static const char *find_in_folders(const struct source_search *search, const char *path, const char **found)
{
    const char *end = NULL;
    FOR_EACH (folder, &search->options->folders)
        if ((end = find_in_folder(&search->record->arena, *folder, path, found)))
            break;
    return end;
}

/* A file that was changed after `until` may no longer have the lines that were compiled. */
static bool read_source(const char *path, struct maybe until, struct buffer *text)
{
    struct stat status;
    GUARD(close) int fd = file_open_regular(path, &status);
    if (fd < 0 || (until.known && status.st_mtime > until.value / SECOND))
        return false;
    char *room = buffer_extend(text, (size_t)status.st_size);
    return room && fd_read_at(fd, room, text->size, 0) == status.st_size;
}

static const char *build_of(const struct record *record, const struct frame *frame)
{
    FOR_EACH (module, &record->modules)
        if (text_equal(module->name, frame->module) && module->build_id && is_build_id(module->build_id))
            return module->build_id;
    return NULL;
}

static bool fetch_from(struct source_search *search, const char *url, struct buffer *text)
{
    struct request_options options = {.optional = true};
    struct error error;
    if (!(options.service =
              http_locate(search->options->http, &search->record->arena, url, &options.key, &error)))
        return false;
    GUARD(request_free) struct request *request = http_get(search->options->http, &options);
    if (http_finish(request, &error))
        return buffer_append(text, request->body.data, request->body.size);
    search->debuginfod_failed |= request->fault != FAULT_MISSING;
    return false;
}

static bool fetch_source(struct source_search *search, const struct frame *frame, struct buffer *text)
{
    struct arena *arena = &search->record->arena;
    const char *build_id = build_of(search->record, frame);
    if (!build_id || *frame->file != '/' || search->debuginfod_failed)
        return false;
    char *servers = arena_copy(arena, search->options->debuginfod);
    for (const char *server; (server = strsep(&servers, " \t\n"));)
        if (is_web_url(server) &&
            fetch_from(search,
                       arena_format(arena, "%s/buildid/%s/source%s", url_without_final_slash(arena, server),
                                    build_id, url_encode(arena, frame->file, "/")),
                       text))
            return true;
    return false;
}

/* `local` is the file in a source folder, or NULL. */
static bool find_source(struct source_search *search, const struct frame *frame, const char *local,
                        struct buffer *text)
{
    if (local)
        return read_source(local, (struct maybe){0}, text);
    if (search->options->opens_recorded_paths && read_source(frame->file, search->record->time, text))
        return true;
    buffer_truncate(text, 0);
    return fetch_source(search, frame, text);
}

/* Tabs become spaces, since a terminal would be shown them as escapes. */
static const char *copy_line(struct arena *arena, const char *line, size_t length)
{
    GUARD(buffer_release) struct buffer plain = {.limit = LONGEST_LINE};
    for (size_t i = 0; i < length && !plain.overflowed; i++)
        if (line[i] == '\t')
            buffer_append_text(&plain, "    ");
        else if (line[i] != '\r')
            buffer_append(&plain, line + i, 1);
    return utf8_copy(arena, buffer_text(&plain), LONGEST_LINE);
}

/* A file that ends before the frame's line is some other version. */
static void cut_excerpt(struct arena *arena, const char *text, struct frame *frame)
{
    const char **lines = arena_allocate(arena, 2 * LINES_AROUND + 1, sizeof *lines);
    int64_t first = MAX(frame->line.value - LINES_AROUND, 1), number = 1;
    size_t count = 0;
    for (const char *line = text_skip_bom(text); *line && number - LINES_AROUND <= frame->line.value;
         number++) {
        size_t length = strcspn(line, "\n");
        if (number >= first)
            lines[count++] = copy_line(arena, line, length);
        line += length + (line[length] != '\0');
    }
    if (number > frame->line.value) {
        frame->source.lines = lines;
        frame->source.count = count;
        frame->source.first_line = first;
    }
}

static const char *template_of(const char *link)
{
    return is_web_url(link) || !strchr(link, '=') ? link : strchr(link, '=') + 1;
}

static const char *expand(struct arena *arena, const char *template, const char *commit, const char *path,
                          int64_t line)
{
    template = text_replaced(arena, template, "{commit}", url_encode(arena, commit, ""));
    template = text_replaced(arena, template, "{path}", url_encode(arena, path, "/"));
    return text_replaced(arena, template, "{line}", arena_format(arena, "%" PRId64, line));
}

bool source_link_check(const char *link, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *template = template_of(link);
    if (!is_web_url(template) || !strstr(template, "{path}") ||
        strpbrk(expand(&arena, template, "c", "p", 1), "{}"))
        return failure(error,
                       "a link to the source is a URL with {path}, and perhaps {commit} and {line}, as in "
                       "https://git.example/shop/blob/{commit}/{path}#L{line}");
    return true;
}

/* The path within the repository, or NULL. `in_folder` is the end of it that a source folder has. */
static const char *repository_path(const char *link, const char *path, const char *in_folder)
{
    size_t prefix = template_of(link) == link ? 0 : (size_t)(template_of(link) - link) - 1;
    if (prefix && (strncmp(path, link, prefix) || (link[prefix - 1] != '/' && path[prefix] != '/')))
        return NULL;
    if (prefix)
        path += prefix + strspn(path + prefix, "/");
    else if (in_folder)
        path = in_folder;
    while (text_starts_with(path, "./"))
        path += strlen("./");
    return *path == '/' || strstr(path, "../") ? NULL : path;
}

static const char *link_of(const struct source_search *search, const struct frame *frame,
                           const char *in_folder)
{
    const char *commit = NULL;
    FOR_EACH (label, &search->record->labels)
        if (text_equal(label->key, "commit"))
            commit = label->value;
    FOR_EACH (link, &search->options->links) {
        const char *path = repository_path(*link, frame->file, in_folder);
        if (path && (commit || !strstr(*link, "{commit}")))
            return expand(&search->record->arena, template_of(*link), commit ?: "", path, frame->line.value);
    }
    return NULL;
}

static void add_to_stack(struct source_search *search, frame_list *frames, size_t most_excerpts)
{
    FOR_EACH (frame, frames) {
        bool is_own = frame->role == CODE_OWN || frame->role == CODE_NEVER_RETURNS;
        if (!is_own || !frame->file || frame->line.value <= 0 || !is_source_file(frame->file) ||
            search->links++ >= MOST_LINKS)
            continue;
        const char *local = NULL;
        frame->source.url = link_of(search, frame, find_in_folders(search, frame->file, &local));
        if (!most_excerpts || search->excerpts++ >= MOST_EXCERPTS)
            continue;
        most_excerpts--;
        GUARD(buffer_release) struct buffer text = {.limit = LARGEST_SOURCE};
        if (find_source(search, frame, local, &text))
            cut_excerpt(&search->record->arena, buffer_text(&text), frame);
    }
}

/* Of the other threads, only those that cause a hang are worth the room. */
void source_code_add(const struct source_code_options *options, struct record *record)
{
    struct source_search search = {options, record};
    add_to_stack(&search, &record->frames, EXCERPTS_A_STACK);
    FOR_EACH (group, &record->threads) {
        bool is_cause = false;
        FOR_EACH (frame, &group->frames)
            is_cause |= frame->in_signature;
        add_to_stack(&search, &group->frames, is_cause ? EXCERPTS_A_STACK : 0);
    }
}
