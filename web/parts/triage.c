#include "web/parts/triage.h"

#include "base/text.h"
#include "net/url.h"
#include "schema/rows/write.h"
#include "triage/triage.h"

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

static void write_button(struct web_page *page, const char *name, const char *value, const char *classes,
                         const char *text)
{
    html(page->out, "<button class=\"button %s\" name=\"%s\" value=\"%s\">%s</button>", classes, name, value,
         text);
}

void part_state_buttons(struct web_page *page, const json_t *triage)
{
    const char *state = json_member_text(triage, "state");
    if (!page_may_change(page))
        return;
    form_start(page, page_address(page, PAGE_CLUSTER, page->key), "actions");
    if (text_equal(state, "resolved") || text_equal(state, "ignored"))
        write_button(page, "state", "open", "", "Reopen");
    if (!text_equal(state, "resolved"))
        write_button(page, "state", "resolved", text_equal(state, "ignored") ? "" : "primary", "Resolve");
    if (!text_equal(state, "ignored"))
        write_button(page, "state", "ignored", "", "Ignore");
    html(page->out, "</form>");
}

void part_bulk_buttons(struct web_page *page)
{
    html(page->out, "<div class=\"actions bulk\"><span>Selected clusters</span>");
    write_button(page, "state", "resolved", "primary", "Resolve");
    write_button(page, "state", "ignored", "", "Ignore");
    write_button(page, "state", "open", "", "Reopen");
    html(page->out, "</div>");
}

void part_state_reason(struct web_page *page, const json_t *triage)
{
    const char *state = json_member_text(triage, "state"), *reason = json_member_text(triage, "state_reason"),
               *crash = json_member_text(triage, "regressed_by");
    if (text_equal(state, "resolved"))
        reason = "If it recurs in a newer build, it turns regressed.";
    else if (text_equal(state, "ignored"))
        reason = "It fails no CI job, and the webhook is silent about it.";
    if (!reason)
        return;
    html(page->out, "<p class=\"alert %s\"><b>%s</b> ", state,
         text_equal(state, "open") ? "reopened" : state);
    write_time(page, time_at(triage, "state_since"), AS_MOMENT);
    html(page->out, ". %.600s ", reason);
    if (crash)
        write_link(page, page_address(page, PAGE_CRASH, crash), "", "See that crash →");
    html(page->out, "</p>");
}

void part_note(struct web_page *page, const json_t *triage)
{
    const char *note = json_member_text(triage, "note"), *ticket = json_member_text(triage, "ticket");
    if (!note && !ticket && !page_may_change(page))
        return;
    card_start(page, "Triage", NULL);
    if (page_may_change(page)) {
        form_start(page, page_address(page, PAGE_CLUSTER, page->key), "fields");
        html(page->out,
             "<label>Note <textarea name=\"note\" rows=\"3\" maxlength=\"%d\""
             " placeholder=\"What is known, and who is on it\">\n%s</textarea></label>"
             "<label>Ticket <input name=\"ticket\" maxlength=\"%d\" value=\"%s\""
             " placeholder=\"https://… or OPS-123\"></label>"
             "<div class=\"actions\"><button class=\"button\">Save</button></div></form>",
             TRIAGE_MOST_NOTE, note, TRIAGE_MOST_TICKET, ticket);
    } else {
        html(page->out, "<div class=\"prose\">");
        write_paragraphs(page, note);
        write_ticket(page, ticket, "");
        html(page->out, "</div>");
    }
    card_finish(page);
}

static void write_mark_form(struct web_page *page, bool marked)
{
    form_start(page, page_address(page, PAGE_HOST, page->key), "fields");
    /* Enter in a field presses the form's first button, and must not mark the host. */
    html(page->out,
         "<button disabled hidden></button>"
         "<label>Note <input name=\"note\" maxlength=\"%d\" placeholder=\"DIMM B2 replaced\"></label>"
         "<div class=\"actions\">",
         TRIAGE_MOST_NOTE);
    write_button(page, "mark", "drained", "", "Drained");
    write_button(page, "mark", "repaired", "", "Repaired");
    if (marked)
        write_button(page, "mark", "none", "", "Clear marks");
    html(page->out,
         "</div><small>From then on, its earlier crashes are no evidence against it.</small></form>");
}

void part_marks(struct web_page *page)
{
    struct query query = web_query(page->website->store, "marks");
    bind_text(&query, page->key);
    json_t *marks = page_hold(page, rows_array(&query, page->error)), *mark;
    size_t index;
    if (!json_array_size(marks) && !page_may_change(page))
        return;
    card_start(page, "Marks", NULL);
    json_array_foreach (marks, index, mark) {
        html(page->out, "<p class=\"mark\"><span class=\"badge factor\">%s</span> <span class=\"quiet\">",
             json_member_text(mark, "mark"));
        write_time(page, known(count_at(mark, "time")), AS_MOMENT);
        html(page->out, "</span> %.600s</p>", json_member_text(mark, "note"));
    }
    if (page_may_change(page))
        write_mark_form(page, json_array_size(marks) > 0);
    card_finish(page);
}
