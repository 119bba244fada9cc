/* The statistics' findings, in words. */
#include "base/text.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/parts.h"

enum { OPEN_FINDINGS = 4, MOST_FINDINGS = 50, MOST_LINKS = 6, MOST_CLUSTER_LINKS = 2 };

static const char *kind_caption(const char *kind)
{
    static const char *const CAPTIONS[][2] = {{"split", SPLIT_CAPTION},   {"known-issue", "Known issue"},
                                              {"hardware", "Hardware"},   {"onset", "New or rising"},
                                              {"factor", "Shared cause"}, {"fleet-wide", "Software"}};
    for (size_t i = 0; i < COUNT_OF(CAPTIONS); i++)
        if (text_equal(kind, CAPTIONS[i][0]))
            return CAPTIONS[i][1];
    return kind;
}

static const char *item_at(const json_t *finding, const char *key, size_t index)
{
    return json_string_value(json_array_get(json_object_get(finding, key), index));
}

static void write_links(struct web_page *page, const json_t *finding)
{
    const char *key;
    html(page->out, "<p class=\"chips\">");
    for (size_t i = 0; i < MOST_LINKS && (key = item_at(finding, "labels", i)); i++)
        link_label(page, key);
    for (size_t i = 0; i < MOST_LINKS && (key = item_at(finding, "hosts", i)); i++)
        link_or_text(page, page_address(page, PAGE_HOST, key), "chip", key);
    for (size_t i = 0; i < MOST_CLUSTER_LINKS && (key = item_at(finding, "clusters", i)); i++)
        link_or_text(page, page_address(page, PAGE_CLUSTER, key), "chip",
                     arena_format(page->arena, "cluster %s", key));
    html(page->out, "</p>");
}

/* "resolved" or "ignored" if the team has dealt with every cluster of a finding about software; else NULL. */
static const char *settled_state(struct web_page *page, const json_t *finding)
{
    const char *state = NULL, *id;
    if (text_equal(json_member_text(finding, "kind"), "hardware"))
        return NULL;
    for (size_t i = 0; (id = item_at(finding, "clusters", i)) && (!i || state); i++) {
        struct query query = web_query(page->website->store, "settled_state");
        bind_text(&query, id);
        state = query_next(&query) ? arena_copy(page->arena, column_text(&query, 0)) : NULL;
        page_check(page, query_finish(&query, page->error));
    }
    return state;
}

static void write_finding(struct web_page *page, const json_t *finding, bool folded)
{
    const char *kind = json_member_text(finding, "kind"), *title = json_member_text(finding, "title");
    if (folded) {
        html(page->out, "<details class=\"finding %s\"><summary><span class=\"kind\">%s</span> %.300s", kind,
             kind_caption(kind), title);
        state_badge(page, settled_state(page, finding));
        html(page->out, "</summary>");
    } else {
        html(page->out, "<article class=\"finding %s\"><p class=\"kind\">%s</p><h2>%.300s</h2>", kind,
             kind_caption(kind), title);
    }
    write_paragraphs(page, json_member_text(finding, "text"));
    write_links(page, finding);
    html_trusted(page->out, folded ? "</details>\n" : "</article>\n");
}

/* A host's verdict and a cohort's own finding stand on their pages already; a split is news to each. */
static bool belongs_here(const struct web_page *page, const json_t *finding)
{
    if (page->kind == PAGE_OVERVIEW)
        return true;
    const char *list = page->kind == PAGE_CLUSTER ? "clusters"
                       : page->kind == PAGE_LABEL ? "labels"
                                                  : "hosts";
    return page->key && text_equal(json_member_text(finding, "kind"), "split") &&
           listed_at(finding, list, page->key);
}

typedef VECTOR(const json_t *) finding_list;

static void write_findings(struct web_page *page, const finding_list *findings, bool folded)
{
    if (!findings->count)
        return;
    html(page->out, "<div class=\"%s\">", folded ? "card" : "findings");
    FOR_EACH (finding, findings)
        write_finding(page, *finding, folded);
    html(page->out, "</div>");
}

/* Each finding's turn comes by how many of its kind precede it, so that ten bad hosts do not hide one bug. */
static size_t turn_of(const json_t *findings, size_t index)
{
    const char *kind = json_member_text(json_array_get(findings, index), "kind");
    size_t turn = 0;
    for (size_t i = 0; i < index; i++)
        turn += text_equal(json_member_text(json_array_get(findings, i), "kind"), kind);
    return turn;
}

static bool is_prominent(const json_t *findings, size_t index)
{
    size_t ahead = 0, turn = turn_of(findings, index);
    for (size_t i = 0; i < json_array_size(findings); i++)
        ahead += turn_of(findings, i) < turn + (i < index);
    return ahead < OPEN_FINDINGS;
}

bool part_findings(struct web_page *page)
{
    GUARD(vector_release) finding_list open = {0};
    GUARD(vector_release) finding_list folded = {0};
    json_t *all = json_object_get(page->website->overview, "findings"),
           *findings = page_hold(page, json_array()), *settled = page_hold(page, json_array());
    for (size_t i = 0; i < MIN(json_array_size(all), MOST_FINDINGS); i++) {
        json_t *finding = json_array_get(all, i);
        if (belongs_here(page, finding))
            json_array_append(
                page->kind == PAGE_OVERVIEW && settled_state(page, finding) ? settled : findings, finding);
    }
    for (size_t i = 0; i < json_array_size(findings); i++)
        *vector_add(page->kind != PAGE_OVERVIEW || is_prominent(findings, i) ? &open : &folded) =
            json_array_get(findings, i);
    for (size_t i = 0; i < json_array_size(settled); i++)
        *vector_add(&folded) = json_array_get(settled, i);
    write_findings(page, &open, false);
    write_findings(page, &folded, true);
    return open.count + folded.count > 0;
}

void part_lead(struct web_page *page, const char *caption, const char *text)
{
    if (!text)
        return;
    html(page->out, "<article class=\"finding lead\"><p class=\"kind\">%s</p>", caption);
    write_paragraphs(page, text);
    html(page->out, "</article>");
}
