#include "web/parts/symbols.h"

#include "ingest/symbols/build_id.h"
#include "ingest/symbols/symbol_store.h"
#include "ingest/symbols/wants.h"

enum { MOST_MODULES = 5 };

static const char *symbols_command(struct web_page *page)
{
    if (!page->request)
        return "epicore reanalyze --symbols BUILD_FOLDER";
    return arena_format(page->arena, "epicore symbols push BUILD_FOLDER --server %s",
                        page->request->url ?: "URL");
}

const char *problem_for_page(struct web_page *page, const char *problem)
{
    const char *advice = strrchr(problem, ';');
    if (!page->request || !advice || !strstr(advice, "--symbols"))
        return problem;
    /* Only a file with a build id can be pushed. */
    if (strstr(problem, "whose build id the core does not give"))
        return arena_format(page->arena, "%s (a flag of 'epicore serve', for whoever runs this service)",
                            problem);
    return arena_format(page->arena, "%.*s; supply it with '%s'", (int)(advice - problem), problem,
                        symbols_command(page));
}

void write_symbols_command(struct web_page *page)
{
    html(page->out, "<code class=\"boxed\">%s</code>", symbols_command(page));
}

void part_missing_names(struct web_page *page, const struct record *record)
{
    size_t count = 0;
    if (!record_lacks_names(record))
        return;
    html(page->out, "<div class=\"alert open advice\"><p><b>Function names are missing.</b> ");
    FOR_EACH (module, &record->modules)
        if (module_lacks_names(record, module) && count++ < MOST_MODULES)
            html(page->out, "<code>%.80s</code> (build id <code>%.64s</code>) %s. ", module->name,
                 module->build_id ?: "unknown",
                 module->symbols == SYMBOLS_MISSING ? "was not found" : "is stripped");
    html(page->out, "</p><p>Run this where the build's unstripped binaries or debug files are, and its "
                    "crashes get their names:</p><p>");
    write_symbols_command(page);
    html(page->out, "</p></div>");
}

void write_gdb_command(struct web_page *page, const struct record *record)
{
    const struct page_request *request = page->request;
    bool is_here = request->symbol_store && record->build_id && is_build_id(record->build_id) &&
                   symbol_store_has(request->symbol_store, record->build_id, SYMBOL_STORE_EXECUTABLE);
    if (!is_here) {
        html(page->out,
             "<p><small>A specimen is a small core. This server lacks its program, so give gdb your own copy "
             "of that build:</small></p><p><code class=\"boxed\">gdb PROGRAM SPECIMEN</code></p>"
             "<p><small>To have it served from here:</small></p><p>");
        write_symbols_command(page);
        html(page->out, "</p>");
        return;
    }
    const char *authority = strstr(request->url, "://") + strlen("://");
    html(page->out,
         "<p><small>A specimen is a small core. gdb can fetch its program from this server:</small></p>"
         "<p><code class=\"boxed\">export DEBUGINFOD_URLS=%s%s%s</code></p>"
         "<p><code class=\"boxed\">gdb -iex 'set debuginfod enabled on' \"$(debuginfod-find executable %s)\" "
         "SPECIMEN</code></p>",
         arena_copy_span(page->arena, request->url, (size_t)(authority - request->url)),
         request->needs_token ? "x:$EPICORE_TOKEN@" : "", authority, record->build_id);
}
