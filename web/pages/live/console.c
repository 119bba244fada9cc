/* The SQL console. */
#include "base/text.h"
#include "web/pages/live/user_query.h"
#include "web/pages/pages.h"

#define EXAMPLE_START "-- name: "

static const char *console_address(struct web_page *page, const char *sql)
{
    return address_with(page->arena, page_address(page, PAGE_CONSOLE, NULL), "q", sql);
}

static void write_examples(struct web_page *page)
{
    card_start(page, "Examples", NULL);
    html(page->out, "<div class=\"choices\">");
    char *next =
        strstr(arena_copy(page->arena, asset_text(web_assets, "pages/live/examples.sql")), EXAMPLE_START);
    while (next) {
        char *sql = next + strlen(EXAMPLE_START);
        if ((next = strstr(sql, EXAMPLE_START)))
            *next = '\0';
        const char *title = strsep(&sql, "\n");
        write_link(page, console_address(page, text_trim(sql)), "example", title);
    }
    html(page->out, "</div>");
    card_finish(page);
}

static void write_schema(struct web_page *page)
{
    struct query query = query_start(page->website->store, schema_assets, "store.sql:views");
    card_start(page, "Schema", "These views are stable");
    html(page->out, "<div class=\"schema\">");
    while (query_next(&query)) {
        const char *view = column_text(&query, 0);
        html(page->out, "<details><summary><code>%s</code></summary><p><code>%s</code></p><p>", view,
             column_text(&query, 1));
        write_link(page, console_address(page, arena_format(page->arena, "SELECT * FROM %s LIMIT 20", view)),
                   "", "Show some rows →");
        html(page->out, "</p></details>");
    }
    page_check(page, query_finish(&query, page->error));
    html(page->out, "</div>");
    card_finish(page);
}

/* A column's name tells what its values are. */
static const char *cell_address(struct web_page *page, const char *column, const char *text)
{
    if (text_equal(column, "id"))
        return address_with(page->arena, page_address(page, PAGE_SEARCH, NULL), "q", text);
    enum page_kind kind = text_equal(column, "crash_id")     ? PAGE_CRASH
                          : text_equal(column, "cluster_id") ? PAGE_CLUSTER
                          : text_equal(column, "host")       ? PAGE_HOST
                          : text_equal(column, "label")      ? PAGE_LABEL
                                                             : PAGE_PROBLEM;
    return kind == PAGE_PROBLEM ? NULL : page_address(page, kind, text);
}

static void write_cell(struct web_page *page, const char *column, const json_t *value)
{
    const char *text = json_string_value(value), *address = text ? cell_address(page, column, text) : NULL;
    if (json_is_integer(value))
        html(page->out, "<td class=\"number\">%ld</td>", (long)json_integer_value(value));
    else if (json_is_real(value))
        html(page->out, "<td class=\"number\">%.10g</td>", json_real_value(value));
    else if (address)
        html(page->out, "<td><a href=\"%s\">%.500s</a></td>", address, text);
    else
        html(page->out, "<td class=\"%s\">%.500s</td>", text ? "" : "faint", text ? text : "NULL");
}

static void write_rows(struct web_page *page, const char *sql)
{
    const json_t *columns = json_object_get(page->result, "columns"),
                 *rows = json_object_get(page->result, "rows");
    size_t count = json_array_size(rows), index, place;
    json_t *row, *value;
    html(page->out,
         "<section class=\"card result\"><div class=\"title\"><h2>%s%s row%s <small>%ld ms</small></h2>",
         json_is_true(json_object_get(page->result, "truncated")) ? "The first " : "",
         format_count(page->arena, (int64_t)count), plural(count), count_at(page->result, "milliseconds"));
    write_link(page, address_with(page->arena, CSV_PATH, "q", sql), "button", "Download CSV");
    html(page->out, "</div><div class=\"scroll\" tabindex=\"0\"><table class=\"dense\"><thead><tr>");
    json_array_foreach (columns, place, value)
        html(page->out, "<th class=\"%s\">%.100s</th>",
             json_is_number(json_array_get(json_array_get(rows, 0), place)) ? "number" : "",
             json_string_value(value));
    html(page->out, "</tr></thead><tbody>\n");
    json_array_foreach (rows, index, row) {
        html(page->out, "<tr>");
        json_array_foreach (row, place, value)
            write_cell(page, json_string_value(json_array_get(columns, place)), value);
        html(page->out, "</tr>\n");
    }
    html(page->out, "</tbody></table></div></section>");
}

/* A browser drops a line break at the start of a <textarea>, so one is put there. */
static void write_editor(struct web_page *page, const char *sql)
{
    html(page->out,
         "<form class=\"card editor\">"
         "<textarea name=\"q\" rows=\"8\" spellcheck=\"false\" required aria-label=\"Query\""
         " placeholder=\"SELECT label, count(*) FROM crashes GROUP BY label\">\n%s</textarea>"
         "<div class=\"actions\"><button class=\"button primary\">Run</button>"
         "<small><kbd>Ctrl</kbd> <kbd>Enter</kbd></small>",
         sql);
    write_running_sign(page);
    html(page->out, "</div></form>");
}

void write_console(struct web_page *page)
{
    const char *sql = page_parameter(page, "q");

    page_start_titled(
        page, "SQL console",
        "One SQLite statement that only reads. The query is in the address, so a link shares it.");
    html(page->out, "</header><div class=\"columns\"><div>");
    write_editor(page, sql);
    if (page->complaint)
        html(page->out, "<p class=\"alert failing\" role=\"alert\">%s</p>", page->complaint);
    else if (page->result)
        write_rows(page, sql);
    html(page->out, "</div><aside>");
    write_examples(page);
    write_schema(page);
    html(page->out, "</aside></div>");
    page_finish(page);
}
