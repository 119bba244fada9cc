#include "web/page.h"

#include "base/text.h"
#include "epidemiology/table/filter.h"

const char *page_parameter(const struct web_page *page, const char *name)
{
    const char *value = page->request ? json_member_text(page->request->query, name) : NULL;
    value = value ? text_trim(arena_copy(page->arena, value)) : NULL;
    return value && *value ? value : NULL;
}

json_t *page_hold(struct web_page *page, json_t *json)
{
    if (page_check(page, json != NULL))
        json_array_append_new(page->held, json);
    return json;
}

const char *page_look_up(struct web_page *page, struct query query)
{
    const char *text = query_next(&query) ? arena_copy(page->arena, column_text(&query, 0)) : NULL;
    page_check(page, query_finish(&query, page->error));
    return text;
}

int64_t page_number(struct web_page *page, struct query query)
{
    int64_t number;
    page_check(page, query_number(query, &number, page->error));
    return number;
}

const char *page_name_text(struct web_page *page, int64_t number)
{
    return crash_text(page->website->table, CRASH_HOST, (size_t)number);
}

int64_t page_name_number(struct web_page *page, const char *text)
{
    int64_t number = 0;
    page_check(page, name_number(page->website->store, text, &number, page->error));
    return number;
}

enum disclosure page_disclosure(const struct web_page *page)
{
    return disclosure_to_viewer(page->website->disclosure,
                                !page->request || page->request->viewer.sees_memory);
}

const struct record *page_disclose(struct web_page *page, struct record *record)
{
    ruleset_judge_frames(page->website->ruleset, record);
    source_code_add(&page->website->source_code, record);
    return record_disclosed(page->arena, record, page_disclosure(page));
}

void page_figure(struct web_page *page, const char *caption, const char *value, const char *note)
{
    html(page->out, "<div><dt>%s</dt><dd>%.60s <small>%.60s</small></dd></div>", caption, value, note);
}

void write_fact(struct web_page *page, const char *caption, const char *value)
{
    if (value)
        html(page->out, "<dt>%.60s</dt><dd>%.400s</dd>", caption, value);
}

void card_start(struct web_page *page, const char *title, const char *note)
{
    html(page->out, "\n<section class=\"card\"><div class=\"title\"><h2>%s</h2><p>%s</p></div>", title, note);
}

void card_finish(struct web_page *page)
{
    html(page->out, "</section>\n");
}

void write_nothing(struct web_page *page, const char *title, const char *advice)
{
    html(page->out, "<div class=\"nothing\"><b>%s</b><p>%s</p></div>", title, advice);
}

const char *page_address(struct web_page *page, enum page_kind kind, const char *key)
{
    if (page->request)
        return page_path(page->arena, kind, key);
    const char *name = page_name(page->arena, kind, key);
    const struct map *pages = &page->website->pages;
    return kind <= PAGE_CRASH && (!pages->count || map_get(pages, name, strlen(name))) ? name : NULL;
}

const char *crashes_address(struct web_page *page)
{
    const char *name = page->kind == PAGE_CLUSTER ? "cluster" : page->kind == PAGE_LABEL ? "label" : "host";
    return page->request && !page->unlisted
               ? address_with(page->arena, page_address(page, PAGE_CRASHES, NULL), name, page->key)
               : NULL;
}

bool link_to(struct web_page *page, const char *address, const char *classes)
{
    if (address)
        html(page->out, "<a class=\"%s\" href=\"%s\">", classes, address);
    else
        html(page->out, "<span class=\"%s\">", classes);
    return address != NULL;
}

bool link_start(struct web_page *page, enum page_kind kind, const char *key, const char *classes)
{
    return link_to(page, page_address(page, kind, key), classes);
}

void link_finish(struct web_page *page, bool linked)
{
    html_trusted(page->out, linked ? "</a>" : "</span>");
}

void write_link(struct web_page *page, const char *address, const char *classes, const char *text)
{
    if (address)
        html(page->out, "<a class=\"%s\" href=\"%s\">%.200s</a>", classes, address, text);
}

void link_or_text(struct web_page *page, const char *address, const char *classes, const char *text)
{
    bool linked = link_to(page, address, classes);
    html(page->out, "%.120s", text);
    link_finish(page, linked);
}

void link_host(struct web_page *page, const char *host)
{
    link_or_text(page, page_address(page, PAGE_HOST, host), "name", host);
}

void link_label(struct web_page *page, const char *label)
{
    bool linked = link_start(page, PAGE_LABEL, label, "chip");
    html(page->out, "<i class=\"dot c%d\"></i>%s", colour_of_label(label), label);
    link_finish(page, linked);
}

void verdict_badge(struct web_page *page, const struct host_summary *host)
{
    if (!host) {
        html(page->out, "<span class=\"badge\">not judged</span>");
        return;
    }
    const char *style = verdict_name(host->verdict);
    if (host->verdict == VERDICT_OK && host->too_little_data)
        style = "";
    if (host->verdict == VERDICT_SUSPECT && !host->alive)
        style = "ended";
    html(page->out, "<span class=\"badge %s\">%s</span>", style, verdict_in_words(host));
}

void write_paragraphs(struct web_page *page, const char *text)
{
    for (char *rest = arena_copy(page->arena, text); rest && *rest;)
        html(page->out, "<p>%.4000s</p>", strsep(&rest, "\n"));
}

void write_time(struct web_page *page, struct maybe time, enum time_style style)
{
    char exact[TIME_TEXT_SIZE];
    if (!time.known) {
        html(page->out, "–");
        return;
    }
    const char *ago = page->request ? format_ago(page->arena, time.value) : NULL;
    html(page->out, "<time title=\"%s\">%s</time>", time_to_text(time.value, exact),
         ago ? ago : format_time(page->arena, time.value, style));
}

void write_icon(struct web_page *page, const char *name)
{
    html_trusted(page->out, asset_text(web_assets, arena_format(page->arena, "assets/icons/%s.svg", name)));
}

void form_start(struct web_page *page, const char *action, const char *classes)
{
    html(page->out,
         "<form class=\"%s\" method=\"post\" action=\"%s\">"
         "<input type=\"hidden\" name=\"csrf\" value=\"%s\">",
         classes, action, page->request->viewer.csrf);
}
