/* The page of a host, or of the physical machine under some hosts. */
#include "base/text.h"
#include "epidemiology/snapshot.h"
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/pages/pages.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/crashes.h"
#include "web/parts/lists/table.h"
#include "web/parts/parts.h"
#include "web/parts/triage.h"

enum { MOST_LISTED = 24, MOST_CLUSTERS = 8 };

static void write_header(struct web_page *page, const json_t *life, const member_list *members)
{
    struct arena *arena = page->arena;
    page_start(page, page->key);
    html(page->out, "<p class=\"crumb\">Host</p><h1>%.200s ", page->key);
    verdict_badge(page, life);
    html(page->out, "</h1><dl class=\"figures\">");
    page_figure(page, "Crashes", format_count(arena, (int64_t)members->count), NULL);
    if (life)
        page_figure(
            page, "Rare crash sites", format_count(arena, count_at(life, "rare_sites")),
            arena_format(arena, "%s expected", format_real(arena, real_at(life, "expected_rare_sites"))));
    if (json_is_integer(json_object_get(life, "cpu")))
        page_figure(page, "Suspect CPU", format_count(arena, count_at(life, "cpu")), NULL);
    if (json_member_text(life, "since"))
        page_figure(page, "Since", format_date(arena, time_at(life, "since")), NULL);
    html(page->out, "</dl></header>");
}

static void write_verdict(struct web_page *page, const json_t *life)
{
    const char *verdict = json_member_text(life, "verdict");
    json_t *reason;
    size_t index;
    html(page->out, "<article class=\"finding lead %s\"><p class=\"kind\">Finding</p><h2>%s</h2><ul>",
         verdict,
         text_equal(verdict, "suspect") ? "This host's hardware is suspect"
         : text_equal(verdict, "watch") ? "This host stands out, but the evidence is too weak to accuse it"
         : !life                        ? "This host has not been judged: it is new, or it only runs CI jobs"
         : json_is_true(json_object_get(life, "too_little_data"))
             ? "There is too little data to judge this host"
             : "Nothing points at this host's hardware");
    json_array_foreach (json_object_get(life, "reasons"), index, reason)
        html(page->out, "<li>%.2000s</li>", json_string_value(reason));
    html(page->out, "</ul>");
    if (json_member_text(life, "next_step"))
        html(page->out, "<p><b>Next step:</b> %.2000s</p>", json_member_text(life, "next_step"));
    html(page->out, "</article>");
}

static const char *date_or_null(const struct web_page *page, const json_t *life, const char *key)
{
    return json_member_text(life, key) ? format_moment(page->arena, time_at(life, key)) : NULL;
}

static const char *errors_in_words(const struct web_page *page, const json_t *errors)
{
    if (!json_is_object(errors))
        return NULL;
    return arena_format(page->arena, "%s corrected, %s uncorrected, %s machine checks",
                        format_count(page->arena, count_at(errors, "corrected")),
                        format_count(page->arena, count_at(errors, "uncorrected")),
                        format_count(page->arena, count_at(errors, "machine_checks")));
}

static void write_facts(struct web_page *page, const json_t *life)
{
    json_t *labels = json_object_get(life, "labels"), *peers = json_object_get(life, "peers"), *value;
    const char *key;
    size_t listed = 0;
    if (!life)
        return;
    card_start(page, "Machine", NULL);
    html(page->out, "<dl class=\"facts\">");
    write_fact(page, "Alive",
               json_is_false(json_object_get(life, "alive"))   ? "no"
               : json_is_true(json_object_get(life, "listed")) ? "yes"
                                                               : NULL);
    write_fact(page, "From", date_or_null(page, life, "from"));
    write_fact(page, "Until", date_or_null(page, life, "until"));
    write_fact(page, "Marked", json_member_text(life, "mark"));
    write_fact(page, "CPU model", json_member_text(life, "cpu_model"));
    write_fact(page, "CPUs",
               count_at(life, "cpus") ? format_count(page->arena, count_at(life, "cpus")) : NULL);
    write_fact(page, "Hardware errors", errors_in_words(page, json_object_get(life, "hardware_errors")));
    if (json_member_text(life, "physical_host")) {
        html(page->out, "<dt>Physical host</dt><dd>");
        link_host(page, json_member_text(life, "physical_host"));
        html(page->out, "</dd>");
    }
    json_object_foreach (labels, key, value)
        if (strcmp(key, "physical_host") && listed++ < MOST_LISTED)
            write_fact(page, key, json_string_value(value));
    for (size_t i = 0; i < MIN(json_array_size(peers), MOST_LISTED); i++) {
        html(page->out, "<dt>%s</dt><dd>", i ? "" : "Judged with");
        link_host(page, json_string_value(json_array_get(peers, i)));
        html(page->out, "</dd>");
    }
    html(page->out, "</dl>");
    card_finish(page);
}

/* The name may be that of the machine under some hosts. */
static bool is_physical(const struct web_page *page, const json_t *lives)
{
    return json_array_size(lives) &&
           !text_equal(json_member_text(json_array_get(lives, 0), "host"), page->key);
}

/* The time that one host spent on the machine. */
struct stay {
    struct window window;
    const struct stay *other; /* of the same name */
};

static bool is_during(const struct stay *stay, int64_t time)
{
    while (stay && (time < stay->window.since || time >= stay->window.until))
        stay = stay->other;
    return stay != NULL;
}

static member_list members_of_guests(struct web_page *page, const json_t *lives)
{
    const struct crash_table *table = page->website->table;
    size_t hosts = column_size(table, CRASH_HOST);
    const struct stay **stays = arena_allocate(page->arena, hosts, sizeof(struct stay *));
    for (size_t i = 0; i < json_array_size(lives); i++) {
        const json_t *life = json_array_get(lives, i);
        size_t host = (size_t)page_name_number(page, json_member_text(life, "host"));
        struct maybe from = time_at(life, "from"), until = time_at(life, "until");
        if (!host || host >= hosts)
            continue;
        struct stay *stay = arena_allocate(page->arena, 1, sizeof *stay);
        *stay = (struct stay){{from.known ? from.value : INT64_MIN, until.known ? until.value : INT64_MAX},
                              stays[host]};
        stays[host] = stay;
    }
    member_list members = members_with_room(table->count);
    FOR_EACH_ROW (row, table)
        members_offer(&members, row, is_during(stays[crash_value(row, CRASH_HOST)], time_of(row)));
    return members;
}

static void write_lives(struct web_page *page, const json_t *lives)
{
    static const struct html_column COLUMNS[] = {{"Host"},    {"From", "extra"},     {"Until", "extra"},
                                                 {"Verdict"}, {"Crashes", "number"}, {0}};
    bool physical = is_physical(page, lives);
    if (json_array_size(lives) < 2 && !physical)
        return;
    card_start(
        page, physical ? "Hosts on this machine" : "Machines that have had this name",
        arena_format(page->arena, "%sThe verdict above is the first one's; the charts show all",
                     json_array_size(lives) > MOST_LISTED
                         ? arena_format(page->arena, "%d of %zu. ", MOST_LISTED, json_array_size(lives))
                         : ""));
    table_start(page, "dense", NULL, COLUMNS);
    for (size_t i = 0; i < MIN(json_array_size(lives), MOST_LISTED); i++) {
        const json_t *life = json_array_get(lives, i);
        html(page->out, "<tr><td class=\"wide\"><div class=\"who\">");
        link_host(page, json_member_text(life, "host"));
        html(page->out, "</div></td><td class=\"extra\">%s</td><td class=\"extra\">%s</td><td>",
             format_date(page->arena, time_at(life, "from")),
             format_date(page->arena, time_at(life, "until")));
        verdict_badge(page, life);
        html(page->out, "</td><td class=\"number\">%s</td></tr>",
             format_count(page->arena, count_at(life, "crashes")));
    }
    table_finish(page);
    card_finish(page);
}

/* The evidence against a host. */
static void write_rare_clusters(struct web_page *page, const member_list *own)
{
    struct value_set set = value_set_new(page->arena, page->website->table, CRASH_CLUSTER);
    FOR_EACH_MEMBER (member, own)
        value_set_add(&set, crash_value(member, CRASH_CLUSTER));
    GUARD(vector_release) member_list members = members_in(page->website->table, &set);
    GUARD(groups_release) group_list clusters = groups_of(page->website->table, &members, CRASH_CLUSTER);
    groups_keep(&clusters, BY_SPREAD, true, 0, MOST_CLUSTERS);
    const char *all = page->unlisted ? NULL : clusters_address(page, "host", page->key);
    part_cluster_card(page, &clusters,
                      (struct cluster_card){"Its clusters", "Rarest first; the counts are the whole fleet's",
                                            all, "All its clusters →"});
}

void write_host(struct web_page *page)
{
    const json_t *lives = page_hold(page, snapshot_host(page->website->store, page->key, page->error));
    const json_t *life = json_array_get(lives, 0);
    GUARD(vector_release)
    member_list members = is_physical(page, lives) ? members_of_guests(page, lives)
                                                   : members_with(page->website->table, CRASH_HOST,
                                                                  page_name_number(page, page->key));
    if (!page->failed && !life && !members.count)
        page_refuse(page, 404, "No host is named '%.80s'.", page->key);
    if (page->failed)
        return;
    page->unlisted = is_physical(page, lives);
    write_header(page, life, &members);
    write_verdict(page, life);
    part_findings(page);
    html(page->out, "<div class=\"columns\"><div>");
    write_lives(page, lives);
    chart_curve(page, timeline_of(page, &members),
                (struct marker){"Since", time_at(life, "since"), time_at(life, "until")});
    chart_cpu_strip(page, &members, life);
    if (life && !text_equal(json_member_text(life, "verdict"), "ok"))
        write_rare_clusters(page, &members);
    part_latest(page, &members);
    chart_flame(page, &members);
    chart_shares(page, &members);
    html(page->out, "</div><aside>");
    part_marks(page);
    write_facts(page, life);
    part_spread(page, &members);
    html(page->out, "</aside></div>");
    page_finish(page);
}
