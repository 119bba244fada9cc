#include "rules/engine/python_frames.h"

#include "base/text.h"
#include "rules/engine/source_name.h"

/* The file's name without its ending, or that of its package. */
static const char *module_of(struct arena *arena, const char *file)
{
    char *path = arena_copy(arena, file ? file : "?"), *name = path + (path_base_name(path) - path);
    if (name > path && (text_equal(name, "__init__.py") || text_equal(name, "__main__.py"))) {
        name[-1] = '\0';
        return path_base_name(path);
    }
    if (text_ends_with(name, ".py"))
        name[strlen(name) - strlen(".py")] = '\0';
    return name;
}

/* "serve.<locals>.reply.<locals>.<lambda>" becomes "serve.reply". */
static const char *without_locals(struct arena *arena, const char *qualified)
{
    char *name = arena_allocate(arena, strlen(qualified) + 1, 1), *end = name;
    for (char *rest = arena_copy(arena, qualified); rest;) {
        const char *part = strsep(&rest, ".");
        if (end == name)
            end = stpcpy(end, part);
        else if (*part != '<')
            end = stpcpy(stpcpy(end, "."), part);
    }
    return name;
}

const char *frame_source_name(struct arena *arena, const struct frame *frame)
{
    if (frame->kind != FRAME_PYTHON)
        return source_name(arena, frame->function);
    return arena_format(arena, "%s:%s", module_of(arena, frame->file),
                        without_locals(arena, frame->function));
}

bool python_is_installed(const struct frame *frame)
{
    return frame->kind == FRAME_PYTHON && frame->file &&
           (strstr(frame->file, "/site-packages/") || strstr(frame->file, "/dist-packages/"));
}

bool python_adds_nothing(const struct frame *frame)
{
    const char *folder = frame->file ? strstr(frame->file, "/bin/") : NULL;
    bool is_launcher =
        folder && !strpbrk(folder + strlen("/bin/"), "./") && text_equal(frame->function, "<module>");
    return is_launcher || text_ends_with(frame->function, "comp>");
}

static bool is_extension(const struct frame *frame)
{
    return frame->kind == FRAME_NATIVE && frame->module && strstr(frame->module, ".so");
}

void python_judge_extensions(frame_list *frames)
{
    bool has_python = false;
    FOR_EACH (frame, frames)
        has_python |= frame->kind == FRAME_PYTHON && frame->role <= CODE_LIBRARY;
    if (!has_python)
        return;
    /* What was inlined from a library's headers gives way to the extension's own function. */
    const char *extension = NULL;
    for (size_t i = frames->count; i-- > 0;) {
        struct frame *frame = &frames->items[i];
        if (frame->role == CODE_OWN && is_extension(frame)) {
            extension = frame->module;
            frame->role = CODE_LIBRARY;
        } else if (frame->role == CODE_LIBRARY && extension && text_equal(frame->module, extension)) {
            frame->role = CODE_RUNTIME;
        }
    }
}
