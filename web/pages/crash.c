/* A single crash's page. */
#include "base/text.h"
#include "schema/crashes/crashes.h"
#include "web/actions.h"
#include "web/pages/pages.h"
#include "web/parts/history.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/crashes.h"
#include "web/parts/lists/table.h"
#include "web/parts/parts.h"
#include "web/parts/symbols.h"

enum { MOST_ITEMS = 200 };

static void write_step(struct web_page *page, const struct crash_row *row, const char *text)
{
    const char *address = row ? page_address(page, PAGE_CRASH, crash_id(page, row)) : NULL;
    link_or_text(page, address, address ? "button" : "button off", text);
}

static void write_neighbours(struct web_page *page, const struct crash_row *own)
{
    GUARD(vector_release)
    member_list members = members_with(page->website->table, CRASH_CLUSTER, crash_value(own, CRASH_CLUSTER));
    const struct crash_row *older = NULL, *newer = NULL;
    FOR_EACH_MEMBER (member, &members) {
        if (is_later(own, member) && (!older || is_later(member, older)))
            older = member;
        if (is_later(member, own) && (!newer || is_later(newer, member)))
            newer = member;
    }
    html(page->out, "<div class=\"actions\" role=\"group\" aria-label=\"Other crashes of the cluster\">");
    write_step(page, older, "‹ Older");
    write_step(page, newer, "Newer ›");
    html(page->out, "</div>");
}

static void write_figures(struct web_page *page, const struct record *record)
{
    html(page->out, "<dl class=\"figures small\">");
    page_figure(page, "Time", format_moment(page->arena, record->time),
                page->request && record->time.known ? format_ago(page->arena, record->time.value) : NULL);
    if (record->host) {
        html(page->out, "<div><dt>Host</dt><dd>");
        link_host(page, record->host);
        html(page->out, "</dd></div>");
    }
    if (record->program)
        page_figure(page, "Program", record->program, NULL);
    if (record->signal)
        page_figure(page, "Signal", record->signal, record->si_code);
    html(page->out, "</dl>");
}

static void write_header(struct web_page *page, const struct record *record, const struct crash_row *row)
{
    const json_t *cluster =
        cluster_numbered(page, crash_value(row, CRASH_CLUSTER), crash_value(row, CRASH_LABEL));
    const char *id = utf8_copy(page->arena, record->id, CRASH_ID_DIGITS);
    page_start(page, arena_format(page->arena, "Crash %s", id));
    html(page->out, "<p class=\"crumb\">");
    bool linked = link_start(page, PAGE_CLUSTER, json_member_text(cluster, "id"), "");
    html(page->out, "Cluster <code>%s</code>", json_member_text(cluster, "id"));
    link_finish(page, linked);
    html(page->out, " / Crash <code>%s</code></p><div class=\"headline\"><h1 class=\"signature\">", id);
    write_signature(page, cluster);
    html(page->out, "</h1>");
    if (page->request)
        write_neighbours(page, row);
    html(page->out, "</div><p class=\"chips\">");
    link_label(page, record->label);
    state_badge(page, json_member_text(cluster, "state"));
    if (crash_value(row, CRASH_RELEASE))
        html(page->out, "<span class=\"chip\">release %.60s</span>",
             page_name_text(page, crash_value(row, CRASH_RELEASE)));
    FOR_EACH (tag, &record->tags)
        html(page->out, "<span class=\"badge factor\">%s</span>", *tag);
    html(page->out, "</p>");
    write_figures(page, record);
    html(page->out, "</header>");
}

static void write_registers(struct web_page *page, const struct record *record)
{
    if (!record->registers.count)
        return;
    card_start(page, "Registers", "At the original fault");
    html(page->out, "<dl class=\"registers\">");
    for (size_t i = 0; i < MIN(record->registers.count, MOST_ITEMS); i++) {
        const struct named_word *word = &record->registers.items[i];
        html(page->out, "<div><dt>%.12s</dt><dd class=\"%s\">%s</dd></div>", word->name,
             word->hidden ? "quiet" : "",
             word_text(page->arena, (struct maybe){(int64_t)word->value, true, word->hidden}));
    }
    html(page->out, "</dl>");
    card_finish(page);
}

static void write_modules(struct web_page *page, const struct record *record)
{
    static const struct html_column COLUMNS[] = {{"Name"}, {"Build id", "extra"}, {"Symbols"}, {0}};
    if (!record->modules.count)
        return;
    html(page->out, "<details class=\"card\"><summary><b>Modules</b> <small>%zu</small></summary>",
         record->modules.count);
    table_start(page, "dense", NULL, COLUMNS);
    FOR_EACH (module, &record->modules)
        html(page->out,
             "<tr><td class=\"wide wrap\">%.200s <small>%.40s</small></td>"
             "<td class=\"extra quiet\"><code>%.40s</code></td><td class=\"%s\">%.12s</td></tr>\n",
             module->name, module->version, module->build_id,
             module->symbols == SYMBOLS_MISSING ? "problem" : "quiet",
             CHOICE_TEXT(MODULE_SYMBOLS_NAMES, module->symbols));
    table_finish(page);
    html(page->out, "</details>");
}

static const char *field_in_words(struct web_page *page, const struct field *field, const void *owner)
{
    char time[TIME_TEXT_SIZE];
    if (field->type == FIELD_TEXT)
        return field_text(field, owner);
    struct maybe number = *field_number(field, owner);
    if (!number.known || field->type == FIELD_ADDRESS)
        return word_text(page->arena, number);
    if (field->type == FIELD_TIME)
        return arena_copy(page->arena, time_to_text(number.value, time));
    return field->type != FIELD_FLAG ? arena_format(page->arena, "%ld", number.value)
           : number.value            ? "yes"
                                     : "no";
}

/* They go by their names in the record, which are those of the console's columns. */
static void write_fields(struct web_page *page, const char *title, const struct field *fields,
                         const void *owner)
{
    static const char *const ELSEWHERE[] = {"host",        "program",   "signal", "si_code",
                                            "label",       "signature", "symbol", "message",
                                            "instruction", "analyzer",  NULL};
    bool started = false;
    for (const struct field *field = fields; field->name; field++) {
        const char *value = field_in_words(page, field, owner);
        if (!value || text_among(field->name, ELSEWHERE))
            continue;
        if (!started) {
            card_start(page, title, NULL);
            html(page->out, "<dl class=\"facts\">");
        }
        started = true;
        write_fact(page, field->name, value);
    }
    if (started) {
        html(page->out, "</dl>");
        card_finish(page);
    }
}

static void write_labels(struct web_page *page, const struct record *record)
{
    const char *list = page->request ? page_address(page, PAGE_CRASHES, NULL) : NULL;
    if (!record->labels.count)
        return;
    card_start(page, "Labelled", NULL);
    html(page->out, "<div class=\"prose\"><p class=\"chips\">");
    for (size_t i = 0; i < MIN(record->labels.count, MOST_ITEMS); i++) {
        const struct attribute *label = &record->labels.items[i];
        const char *pair = arena_format(page->arena, "%s=%s", label->key, label->value);
        bool linked = link_to(page, list ? address_with(page->arena, list, "labels", pair) : NULL, "chip");
        html(page->out, "<span class=\"quiet\">%.60s</span> %.200s", label->key, label->value);
        link_finish(page, linked);
    }
    html(page->out, "</p></div>");
    card_finish(page);
}

static void write_downloads(struct web_page *page, const struct record *record, int64_t number)
{
    const char *api = arena_format(page->arena, "/api/v1%s", page_address(page, PAGE_CRASH, page->key));
    bool kept = page_look_up(page, web_query(page->website->store, "has_specimen", number)) != NULL;
    card_start(page, "Go deeper", NULL);
    html(page->out, "<div class=\"prose\"><p class=\"actions\">");
    if (kept && page->request->viewer.sees_memory)
        html(page->out, "<a class=\"button primary\" href=\"%s/specimen\" download>Download the specimen</a>",
             api);
    if (kept && page_disclosure(page) == DISCLOSE_ALL && !page->request->inspected)
        html(page->out, "<a class=\"button\" href=\"%s?variables=1\">Show variables</a>",
             page_address(page, PAGE_CRASH, page->key));
    html(page->out, "<a class=\"button\" href=\"%s\">JSON</a></p>", api);
    if (!kept)
        html(page->out, "<p><small>No specimen of this crash was kept.</small></p>");
    else if (page->request->viewer.sees_memory)
        write_gdb_command(page, record);
    else
        html(page->out,
             "<p><small>A specimen was kept. It holds process memory, so it takes the full token, or the "
             "service's own user.</small></p>");
    html(page->out, "</div>");
    card_finish(page);
}

/* The variables belong to the frames of a new analysis, which may differ from the stored ones. */
static const struct record *with_variables(struct web_page *page, const struct record *stored)
{
    struct record *inspected = page->request ? page->request->inspected : NULL;
    if (!inspected)
        return stored;
    inspected->label = stored->label;
    inspected->symbol = stored->symbol;
    FOR_EACH (label, &stored->labels)
        record_set_label(inspected, label->key, label->value);
    return page_disclose(page, inspected);
}

void write_crash(struct web_page *page)
{
    int64_t number;
    if (!page_accept(page, action_find_crash(page->website->store, page->key, &number, page->error)))
        return;
    GUARD(record_free) struct record *stored = crash_load(page->website->store, number, page->error);
    if (!page_check(page, stored != NULL))
        return;
    const struct record *record = page_disclose(page, stored);
    if (strcmp(record->id, page->key)) {
        page->location = page_address(page, PAGE_CRASH, record->id);
        return;
    }
    const struct crash_row *row = crash_table_find(page->website->table, number);
    if (!row) {
        page_refuse(page, 404, "The crash '%.80s' was stored after this request came.", page->key);
        return;
    }
    write_header(page, record, row);
    part_missing_names(page, record);
    html(page->out, "<div class=\"columns\"><div>");
    part_stack(page, with_variables(page, record), "What happened", NULL);
    part_crash_history(page, record);
    part_red_zone(page, record);
    write_registers(page, record);
    write_modules(page, record);
    html(page->out, "</div><aside>");
    if (page->request)
        write_downloads(page, record, number);
    write_labels(page, record);
    write_fields(page, "Record", RECORD_FIELDS, record);
    write_fields(page, "Features", FEATURE_FIELDS, &record->features);
    part_rule(page, ruleset_find(page->website->ruleset, record->label), NULL);
    html(page->out, "</aside></div>");
    page_finish(page);
}
