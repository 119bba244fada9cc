#include "web/parts/changes.h"

#include "base/text.h"
#include "schema/crashes/clusters.h"
#include "triage/triage.h"
#include "web/pages/live/forms.h"
#include "web/parts/triage.h"

enum { OPEN_ENTRIES = 6, MOST_MEANWHILE = 10 };

/* A form that comes back for any other reason than being stale is as stale as it was. */
static int64_t revision_of_forms(struct web_page *page)
{
    const char *sent = form_field(page, "revision");
    int64_t revision = 0;
    if (page->status == 409 || !sent || !text_to_integer(sent, &revision))
        page_check(page, trail_revision(page->website->store, (struct subject){0}, &revision, page->error));
    return revision;
}

/* Enter presses a form's first button. Outside a dialog, the method "dialog" sends nothing; a disabled button
 * would not do, as Chromium passes over it for a checkbox. */
void change_form_start(struct web_page *page, const char *action, const char *id, const char *classes,
                       bool enter_sends)
{
    form_start(page, action, classes);
    html(page->out,
         "<input type=\"hidden\" name=\"form\" value=\"%s\"><input type=\"hidden\" name=\"revision\" "
         "value=\"%ld\">"
         "<button hidden%s></button>",
         id, revision_of_forms(page), enter_sends ? "" : " formmethod=dialog");
}

void write_button(struct web_page *page, const char *name, const char *value, const char *classes,
                  const char *text)
{
    html(page->out, "<button class=\"button %s\" name=\"%s\" value=\"%s\"%s>%s</button>", classes, name,
         value, text_equal(classes, "off") ? " disabled" : "", text);
}

void write_text_field(struct web_page *page, struct text_field field)
{
    const char *typed = form_edit(page, field.name),
               *seen_name = arena_format(page->arena, "%s_seen", field.name);
    const char *seen = typed && page->status != 409 ? form_field(page, seen_name) : NULL;
    html(page->out, "<input type=\"hidden\" name=\"%s\" value=\"%s\"><label class=\"%s\">%s ", seen_name,
         seen ?: form_text_mark(page->arena, field.stored), field.is_long ? "long" : "", field.caption);
    /* A browser drops a line break at the start of a <textarea>, so one is put there. */
    if (field.is_long)
        html(page->out,
             "<textarea name=\"%s\" rows=\"2\" placeholder=\"%s\" data-draft=\"%s\">\n%s</textarea></label>",
             field.name, field.hint, field.stored, typed ?: field.stored);
    else
        html(page->out,
             "<input name=\"%s\" placeholder=\"%s\" data-draft=\"%s\" value=\"%s\" "
             "autocomplete=\"off\"></label>",
             field.name, field.hint, field.stored, typed ?: field.stored);
}

void write_author_field(struct web_page *page)
{
    const struct viewer *viewer = &page->request->viewer;
    if (!viewer->named_by_proxy)
        html(page->out,
             "<label>Your name <input name=\"by\" value=\"%s\" placeholder=\"for the trail\" "
             "autocomplete=\"name\"></label>",
             viewer->name);
}

void write_unsaved_sign(struct web_page *page)
{
    html(page->out, "<small class=\"unsaved\" role=\"status\" hidden>Not saved yet</small>");
}

static void write_entry(struct web_page *page, const json_t *entry, bool with_button)
{
    const json_t *facts = json_object_get(entry, "facts");
    bool undone = json_is_true(json_object_get(entry, "undone"));
    html(page->out, "<li class=\"%s\"><div><p><span>%.300s</span> ", undone ? "undone" : "",
         json_member_text(entry, "summary"));
    write_ticket(page, json_member_text(facts, "ticket"), "chip");
    html(page->out, "</p>");
    if (json_member_text(facts, "note"))
        html(page->out, "<blockquote>%s</blockquote>", json_member_text(facts, "note"));
    html(page->out, "<small>");
    if (json_member_text(entry, "author"))
        html(page->out, "<b>%s</b>, ", json_member_text(entry, "author"));
    html(page->out, "%s%s</small></div>", format_moment(page->arena, time_at(entry, "time")),
         undone ? ", undone" : "");
    if (with_button && json_is_true(json_object_get(entry, "can_undo")))
        write_button(page, "undo", arena_format(page->arena, "%ld", count_at(entry, "number")), "", "Undo");
    html(page->out, "</li>");
}

static void write_entries(struct web_page *page, const json_t *entries, size_t from, size_t until,
                          bool with_buttons)
{
    html(page->out, "<ol class=\"trail\">");
    for (size_t i = from; i < MIN(until, json_array_size(entries)); i++)
        write_entry(page, json_array_get(entries, i), with_buttons);
    html(page->out, "</ol>");
}

/* The fields hold what was typed, so this is the only sight of a text that a second press would replace. */
static void write_stored_text(struct web_page *page, struct subject subject)
{
    struct cluster_triage triage;
    page_check(page, triage_read(page->website->store, subject.cluster, page->arena, &triage, page->error));
    if (!form_overwrites(page, &triage))
        return;
    html(page->out, "<p>The note and the ticket are now:</p><blockquote>%s\n%s</blockquote>", triage.note,
         triage.ticket);
}

void part_refusal(struct web_page *page)
{
    const char *sent = form_field(page, "revision");
    int64_t revision;
    if (!page->request || !page->request->form || !page->complaint)
        return;
    struct subject subject = {.host = page->kind == PAGE_HOST ? page->key : NULL};
    if (page->kind == PAGE_CLUSTER)
        page_check(page, cluster_find(page->website->store, page->key, &subject.cluster, page->error));
    const json_t *meanwhile = NULL;
    if (page->status == 409 && sent && text_to_integer(sent, &revision))
        meanwhile =
            page_hold(page, trail_of(page->website->store, subject, revision, MOST_MEANWHILE, page->error));
    html(page->out, "<div class=\"alert failing refusal\" role=\"alert\"><p><b>Nothing was saved.</b> %s</p>",
         json_array_size(meanwhile) ? "This happened after you opened the page:"
                                    : format_sentence(page->arena, page->complaint));
    if (json_array_size(meanwhile))
        write_entries(page, meanwhile, 0, MOST_MEANWHILE, false);
    if (page->status == 409 && subject.cluster)
        write_stored_text(page, subject);
    if (page->status != 400)
        html(page->out, "<p>What you entered is still here. If it still holds, press the button again.</p>");
    html(page->out, "</div>");
}

void part_trail(struct web_page *page, struct subject subject)
{
    const json_t *entries =
        page_hold(page, trail_of(page->website->store, subject, 0, TRAIL_MOST_SHOWN, page->error));
    size_t count = json_array_size(entries);
    bool may_undo = page_may_change(page);
    if (!count)
        return;
    card_start(page, "Trail", NULL);
    if (may_undo)
        change_form_start(page, page_address(page, page->kind, page->key), "trail", "", false);
    write_entries(page, entries, 0, OPEN_ENTRIES, may_undo);
    if (count > OPEN_ENTRIES) {
        html(page->out, "<details><summary>%zu earlier</summary>", count - OPEN_ENTRIES);
        write_entries(page, entries, OPEN_ENTRIES, count, may_undo);
        html(page->out, "</details>");
    }
    if (may_undo)
        html(page->out, "</form>");
    card_finish(page);
}
