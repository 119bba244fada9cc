#include "web/page.h"

#include "base/text.h"

enum { LABELS_IN_MENU = 24 };

json_t *page_hold(struct web_page *page, json_t *json)
{
    if (page_check(page, json != NULL))
        json_array_append_new(page->held, json);
    return json;
}

const char *page_look_up(struct web_page *page, struct query query, int64_t number)
{
    bind_integer(&query, number);
    const char *text = query_next(&query) ? arena_copy(page->arena, column_text(&query, 0)) : NULL;
    page_check(page, query_finish(&query, page->error));
    return text;
}

const char *page_name_text(struct web_page *page, int64_t number)
{
    return page_look_up(page, web_query(page->website->store, "name"), number);
}

static void menu_item(struct web_page *page, enum page_kind kind, enum page_kind child, const char *title,
                      int64_t count)
{
    bool linked = link_start(page, kind, NULL, page->kind == kind || page->kind == child ? "here" : "");
    html(page->out, "<span>%s</span><small>%s</small>", title, count ? format_count(page->arena, count) : "");
    link_finish(page, linked);
}

static void write_menu(struct web_page *page)
{
    const struct website *website = page->website;
    html(page->out,
         "<div class=\"side\"><nav><div class=\"brand\"><svg viewBox=\"0 0 24 24\" aria-hidden=\"true\">"
         "<circle cx=\"12\" cy=\"12\" r=\"10.5\"/><circle cx=\"12\" cy=\"12\" r=\"6.5\"/>"
         "<circle cx=\"12\" cy=\"12\" r=\"2\"/></svg>epicore</div><div class=\"menu\">");
    menu_item(page, PAGE_OVERVIEW, PAGE_OVERVIEW, "Overview", 0);
    menu_item(page, PAGE_CLUSTERS, PAGE_CLUSTER, "Clusters", website->cluster_count);
    menu_item(page, PAGE_HOSTS, PAGE_HOST, "Hosts", count_at(website->overview, "hosts"));
    html(page->out, "</div><div class=\"menu labels\"><p>Labels</p>");
    for (size_t i = 0; i < MIN(json_array_size(website->labels), LABELS_IN_MENU); i++) {
        const json_t *cohort = json_array_get(website->labels, i);
        const char *label = member_text(cohort, "label");
        bool here = page->kind == PAGE_LABEL && text_equal(page->key, label);
        bool linked = link_start(page, PAGE_LABEL, label, here ? "here" : "");
        html(page->out, "<span><i class=\"dot c%d\"></i>%s</span><small>%s</small>",
             colour_of_label(website, label), label, format_count(page->arena, count_at(cohort, "crashes")));
        link_finish(page, linked);
    }
    html(page->out, "</div></nav></div>\n");
}

void page_start(struct web_page *page, const char *title)
{
    html_trusted(page->out, page_prologue(page->arena, page_name(page->arena, page->kind, page->key)));
    html(page->out,
         "<head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width, "
         "initial-scale=1\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
         "'unsafe-inline'\">\n"
         "<title>%.120s · epicore</title>\n<style>\n",
         title);
    html_trusted(page->out, asset_text(web_assets, "style/layout.css"));
    html_trusted(page->out, asset_text(web_assets, "style/charts.css"));
    html(page->out, "</style></head>\n<body>");
    write_menu(page);
    html(page->out, "<main><header>");
}

void page_figure(struct web_page *page, const char *caption, const char *value, const char *note)
{
    html(page->out, "<div><dt>%s</dt><dd>%s <small>%s</small></dd></div>", caption, value, note);
}

void page_finish(struct web_page *page)
{
    const json_t *overview = page->website->overview;
    html(page->out, "<footer>Statistics as of %s. All times are UTC. %s</footer></main></body></html>\n",
         format_moment(page->arena, time_at(overview, "as_of")), member_text(overview, "baseline_note"));
}

void card_start(struct web_page *page, const char *title, const char *note)
{
    html(page->out, "\n<section class=\"card\"><div class=\"title\"><h2>%s</h2><p>%s</p></div>", title, note);
}

void card_finish(struct web_page *page)
{
    html(page->out, "</section>\n");
}

bool link_start(struct web_page *page, enum page_kind kind, const char *key, const char *classes)
{
    const char *name = page_name(page->arena, kind, key);
    const struct map *pages = &page->website->pages;
    bool linked = !pages->count || map_get(pages, name, strlen(name));
    if (linked)
        html(page->out, "<a class=\"%s\" href=\"%s\">", classes, name);
    else
        html(page->out, "<span class=\"%s\">", classes);
    return linked;
}

void link_finish(struct web_page *page, bool linked)
{
    html_trusted(page->out, linked ? "</a>" : "</span>");
}

void link_host(struct web_page *page, const char *host)
{
    bool linked = link_start(page, PAGE_HOST, host, "name");
    html(page->out, "%.120s", host);
    link_finish(page, linked);
}

void link_label(struct web_page *page, const char *label)
{
    bool linked = link_start(page, PAGE_LABEL, label, "chip");
    html(page->out, "<i class=\"dot c%d\"></i>%s", colour_of_label(page->website, label), label);
    link_finish(page, linked);
}

void verdict_badge(struct web_page *page, const json_t *host)
{
    const char *verdict = member_text(host, "verdict");
    bool unsure = text_equal(verdict, "ok") && json_is_true(json_object_get(host, "too_little_data"));
    html(page->out, "<span class=\"badge %s\">%s</span>", unsure ? "" : verdict,
         unsure ? "too little data" : verdict);
}

void write_paragraphs(struct web_page *page, const char *text)
{
    for (char *rest = arena_copy(page->arena, text); rest && *rest;)
        html(page->out, "<p>%.4000s</p>", strsep(&rest, "\n"));
}
