#include "web/parts/triage.h"

#include "base/text.h"
#include "net/url.h"
#include "schema/rows/write.h"
#include "web/parts/changes.h"

/* The end of an address is the part that names a ticket. */
static const char *short_ticket(struct web_page *page, const char *url)
{
    char *text = arena_copy(page->arena, strstr(url, "//") + 2);
    for (size_t length = strlen(text); length && text[length - 1] == '/';)
        text[--length] = '\0';
    const char *end = path_base_name(text);
    return text_is_made_of(end, DECIMAL_DIGITS) ? arena_format(page->arena, "#%s", end) : end;
}

void write_ticket(struct web_page *page, const char *ticket, const char *classes)
{
    if (!ticket)
        return;
    if (is_web_url(ticket))
        html(page->out, "<a class=\"ticket %s\" href=\"%s\" title=\"%s\" rel=\"noreferrer\">%.30s ↗</a>",
             classes, ticket, ticket, short_ticket(page, ticket));
    else
        html(page->out, "<span class=\"ticket %s\">%.60s</span>", classes, ticket);
}

void decision_form_start(struct web_page *page)
{
    if (page_may_change(page))
        change_form_start(page, page_address(page, PAGE_CLUSTER, page->key), "decision", "deciding", true);
}

/* Each button keeps its place whatever the state, so that a second click never meets another. */
static void write_state_buttons(struct web_page *page, enum cluster_state present)
{
    write_button(page, "state", "resolved", present == STATE_RESOLVED ? "off" : "primary", "Resolve");
    write_button(page, "state", "ignored", present == STATE_IGNORED ? "off" : "", "Ignore");
    write_button(page, "state", "open", present == STATE_OPEN ? "off" : "", "Reopen");
}

void part_state_buttons(struct web_page *page, const struct cluster_triage *triage)
{
    if (!page_may_change(page))
        return;
    html(page->out, "<div class=\"actions\">");
    write_state_buttons(page, triage->state);
    html(page->out, "</div>");
}

void part_bulk_buttons(struct web_page *page)
{
    html(page->out, "<div class=\"actions bulk\"><span>Selected clusters <kbd>b</kbd></span>");
    write_state_buttons(page, STATE_COUNT);
    write_button(page, "merge", "1", "", "Merge");
    write_author_field(page);
    html(page->out, "</div>");
}

void decision_form_finish(struct web_page *page, const struct cluster_triage *triage)
{
    const char *note = triage->note;
    if (!page_may_change(page)) {
        if (note)
            html(page->out, "<blockquote>%s</blockquote>", note);
        return;
    }
    const char *release = triage->state == STATE_RESOLVED ? triage->resolved_in : NULL;
    html(page->out, "<div class=\"fields\">");
    write_text_field(page,
                     (struct text_field){"note", "Note", "What is known, and who is on it", note, true});
    write_text_field(page, (struct text_field){"ticket", "Ticket", "https://… or OPS-123", triage->ticket});
    write_text_field(page, (struct text_field){"release", "Resolve in release", "any newer build", release});
    write_author_field(page);
    html(page->out, "<div class=\"actions\"><button class=\"button\">Save</button>");
    write_unsaved_sign(page);
    html(page->out, "</div></div></form>");
}

void part_state_reason(struct web_page *page, const struct cluster_triage *triage)
{
    enum cluster_state state = triage->state;
    const char *reason = triage->reason, *release = triage->resolved_in;
    if (state == STATE_RESOLVED && release)
        reason = arena_format(page->arena, "If it recurs in release %s or a later one, it turns regressed.",
                              release);
    else if (state == STATE_RESOLVED)
        reason = "If it recurs in a newer build, it turns regressed.";
    else if (state == STATE_IGNORED)
        reason = "It fails no CI job, and the webhook is silent about it.";
    if (!reason)
        return;
    html(page->out, "<p class=\"alert %s\"><b>%s</b> ", cluster_state_name(state),
         state == STATE_OPEN ? "reopened" : cluster_state_name(state));
    write_time(page, triage->since, AS_MOMENT);
    html(page->out, ". %.600s ", reason);
    if (triage->regressed_by)
        write_link(page, page_address(page, PAGE_CRASH, triage->regressed_by), "", "See that crash →");
    html(page->out, "</p>");
}

static void write_mark_form(struct web_page *page, bool marked)
{
    change_form_start(page, page_address(page, PAGE_HOST, page->key), "mark", "fields", false);
    write_text_field(page, (struct text_field){"note", "Note", "DIMM B2 replaced"});
    write_author_field(page);
    html(page->out, "<div class=\"actions\">");
    write_button(page, "mark", "drained", "", "Drained");
    write_button(page, "mark", "repaired", "", "Repaired");
    write_unsaved_sign(page);
    html(page->out,
         "</div><small>Once it is repaired, its earlier crashes are no evidence against it.</small>");
    if (marked) {
        html(page->out, "<details><summary>Clear its marks…</summary>");
        write_button(page, "mark", "none", "", "Yes, clear them all");
        html(page->out, "</details>");
    }
    html(page->out, "</form>");
}

/* It may be of the host's physical host. */
static void write_mark(struct web_page *page, const json_t *mark)
{
    const char *host = json_member_text(mark, "host");
    html(page->out, "<p class=\"mark\"><span class=\"badge factor\">%s</span> ",
         json_member_text(mark, "mark"));
    if (!text_equal(host, page->key))
        link_host(page, host);
    html(page->out, " <span class=\"quiet\">");
    write_time(page, known(count_at(mark, "time")), AS_MOMENT);
    html(page->out, "</span> %.600s</p>", json_member_text(mark, "note"));
}

void part_marks(struct web_page *page)
{
    struct query query = web_query(page->website->store, "marks", page->key);
    json_t *marks = page_hold(page, rows_array(query, page->error));
    bool marked = false;
    FOR_EACH_ITEM (mark, marks)
        marked |= text_equal(json_member_text(mark, "host"), page->key);
    if (json_array_size(marks) || page_may_change(page)) {
        card_start(page, "Marks", NULL);
        /* The form comes first, so that a new mark does not move its buttons. */
        if (page_may_change(page))
            write_mark_form(page, marked);
        FOR_EACH_ITEM (mark, marks)
            write_mark(page, mark);
        card_finish(page);
    }
    part_trail(page, (struct subject){.host = page->key});
}
