/* The statistics' findings, in words. */
#include "web/parts/lists/clusters.h"
#include "web/parts/next_steps.h"
#include "web/parts/parts.h"

enum { OPEN_FINDINGS = 4, MOST_LINKS = 6, MOST_CLUSTER_LINKS = 2 };

static const char *const CAPTIONS[FINDING_KINDS] = {SPLIT_CAPTION,   "Hardware",     "Known issue",
                                                    "New or rising", "Shared cause", "Software"};

static void write_links(struct web_page *page, const struct fleet_finding *finding)
{
    html(page->out, "<p class=\"chips\">");
    for (size_t i = 0; i < MIN(finding->labels.count, MOST_LINKS); i++) {
        const char *label = finding->labels.items[i];
        /* The halves of a study that has two causes are studies too. */
        if (page->study)
            write_link(page, list_address(page, "label", label), "chip",
                       arena_format(page->arena, "Study only %s →", label));
        else
            link_label(page, label);
    }
    for (size_t i = 0; i < MIN(finding->hosts.count, MOST_LINKS); i++)
        link_or_text(page, page_address(page, PAGE_HOST, finding->hosts.items[i]), "chip",
                     finding->hosts.items[i]);
    for (size_t i = 0; i < MIN(finding->clusters.count, MOST_CLUSTER_LINKS); i++)
        link_or_text(page, page_address(page, PAGE_CLUSTER, finding->clusters.items[i]), "chip",
                     arena_format(page->arena, "cluster %s", finding->clusters.items[i]));
    html(page->out, "</p>");
}

/* Resolved or ignored if the team has dealt with every cluster of a finding about software; else open. */
static enum cluster_state settled_state(struct web_page *page, const struct fleet_finding *finding)
{
    enum cluster_state state = STATE_OPEN;
    for (size_t i = 0; finding->kind != FINDING_HARDWARE && i < finding->clusters.count; i++) {
        struct query query = web_query(page->website->store, "settled_state", finding->clusters.items[i]);
        state = query_next(&query) ? cluster_state_named(column_text(&query, 0)) : STATE_OPEN;
        if (!page_check(page, query_finish(&query, page->error)) || state == STATE_OPEN)
            break;
    }
    return state;
}

static void write_finding(struct web_page *page, const struct fleet_finding *finding, bool folded)
{
    const char *kind = FINDING_NAMES[finding->kind], *caption = CAPTIONS[finding->kind];
    if (folded) {
        html(page->out, "<details class=\"finding %s\"><summary><span class=\"kind\">%s</span> %.300s", kind,
             caption, finding->title);
        state_badge(page, cluster_state_name(settled_state(page, finding)));
        html(page->out, "</summary>");
    } else {
        html(page->out, "<article class=\"finding %s\"><p class=\"kind\">%s</p><h2>%.300s</h2>", kind,
             caption, finding->title);
    }
    write_paragraphs(page, finding->text);
    if (finding->kind == FINDING_SPLIT)
        write_next_steps(page, finding);
    write_links(page, finding);
    html_trusted(page->out, folded ? "</details>\n" : "</article>\n");
}

/* A host's verdict and a cohort's own finding stand on their pages already; a split is news to each. */
static bool belongs_here(const struct web_page *page, const struct fleet_finding *finding)
{
    if (page->kind == PAGE_OVERVIEW || page->study)
        return true;
    if (!page->key || finding->kind != FINDING_SPLIT)
        return false;
    if (page->kind == PAGE_CLUSTER)
        return refers_to(&finding->clusters, page->key);
    return refers_to(page->kind == PAGE_LABEL ? &finding->labels : &finding->hosts, page->key);
}

static void write_findings(struct web_page *page, const finding_list *findings, bool folded)
{
    if (!findings->count)
        return;
    html(page->out, "<div class=\"%s\">", folded ? "card" : "findings");
    FOR_EACH (finding, findings)
        write_finding(page, finding, folded);
    html(page->out, "</div>");
}

/* Each finding's turn comes by how many of its kind precede it, so that ten bad hosts do not hide one bug. */
static size_t turn_of(const finding_list *findings, const struct fleet_finding *finding)
{
    size_t turn = 0;
    for (const struct fleet_finding *earlier = findings->items; earlier < finding; earlier++)
        turn += earlier->kind == finding->kind;
    return turn;
}

static bool is_prominent(const finding_list *findings, const struct fleet_finding *finding)
{
    size_t ahead = 0, turn = turn_of(findings, finding);
    FOR_EACH (other, findings)
        ahead += turn_of(findings, other) < turn + (other < finding);
    return ahead < OPEN_FINDINGS;
}

bool part_findings(struct web_page *page)
{
    GUARD(vector_release) finding_list current = {0}, settled = {0}, open = {0}, folded = {0};
    bool overview = page->kind == PAGE_OVERVIEW;
    FOR_EACH (finding, page->study ? &page->study->findings : &page->website->overview.findings)
        if (belongs_here(page, finding))
            *vector_add(overview && settled_state(page, finding) != STATE_OPEN ? &settled : &current) =
                *finding;
    FOR_EACH (finding, &current)
        *vector_add(!overview || is_prominent(&current, finding) ? &open : &folded) = *finding;
    FOR_EACH (finding, &settled)
        *vector_add(&folded) = *finding;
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
