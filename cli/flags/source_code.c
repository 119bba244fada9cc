#include "cli/flags/source_code.h"

#include "base/system/environment.h"
#include "base/time.h"
#include "cli/flags/values.h"

static text_list texts_in(struct arena *arena, const struct invocation *call, const char *flag)
{
    GUARD(vector_release) text_list texts = flag_texts(call, flag);
    size_t size = texts.count * sizeof *texts.items;
    return (text_list){size ? memcpy(arena_allocate(arena, 1, size), texts.items, size) : NULL, texts.count};
}

bool flag_source_code(const struct invocation *call, struct arena *arena, struct source_code_options *options)
{
    struct error error;
    *options =
        (struct source_code_options){texts_in(arena, call, "source"), texts_in(arena, call, "source-url")};
    FOR_EACH (link, &options->links)
        if (!source_link_check(*link, &error))
            return refuse(call, "--source-url: %s", error.message);
    return flag_paths_exist(call, "source");
}

/* The source is an extra, so it is not worth a long wait. */
void source_code_for_terminal(struct source_code_options options, struct record *record)
{
    GUARD(http_free) struct http *http = http_new((struct http_options){.stall = 5 * SECOND});
    options.debuginfod = setting(&record->arena, "DEBUGINFOD_URLS", NULL);
    options.http = http;
    source_code_add(&options, record);
}
