/* The menus, the search box and the chips above a list. */
#include "base/text.h"
#include "web/filter.h"
#include "web/parts/lists/listing.h"
#include "web/parts/tally.h"

enum { MOST_CHOICES = 100 };

static void start_menu(struct web_page *page, const char *caption, const char *unset, bool is_open)
{
    html(page->out, "<details class=\"drop\"%s><summary class=\"button%s\"><span>%.60s</span></summary><div>",
         is_open ? " open" : "", caption ? " set" : "", caption ? caption : unset);
}

static void start_choice(struct web_page *page, const char *name, const char *value)
{
    html(page->out, "<a href=\"%s\" aria-current=\"%s\">", list_address(page, name, value),
         text_equal(page_parameter(page, name), value) ? "true" : "false");
}

void start_list_form(struct web_page *page, const char *classes, const char *own, const char *other)
{
    html(page->out, "<form class=\"%s\" action=\"%s\">", classes, page_address(page, page->kind, NULL));
    FOR_EACH_KEY (key, value, page->request->query)
        if ((filter_named(key) || text_among(key, LIST_NAMES)) && !text_equal(key, "page") &&
            !text_equal(key, own) && !text_equal(key, other) && json_string_length(value))
            html(page->out, "<input type=\"hidden\" name=\"%s\" value=\"%s\">", key,
                 json_string_value(value));
}

static const char *time_in_words(struct web_page *page, const char *text)
{
    int64_t time;
    if (!time_parse(text, &time, NULL))
        return arena_format(page->arena, "%s ago", text);
    return format_time(page->arena, time, time % DAY ? AS_MOMENT : AS_DATE);
}

static void write_time_menu(struct web_page *page)
{
    static const char *const PERIODS[][2] = {{NULL, "All time"},       {"1h", "Last hour"},
                                             {"24h", "Last 24 hours"}, {"7d", "Last 7 days"},
                                             {"30d", "Last 30 days"},  {"90d", "Last 90 days"}};
    const char *since = page_parameter(page, "since"), *until = page_parameter(page, "until");
    const char *caption = since && until ? arena_format(page->arena, "%s – %s", time_in_words(page, since),
                                                        time_in_words(page, until))
                          : since        ? arena_format(page->arena, "Since %s", time_in_words(page, since))
                          : until        ? arena_format(page->arena, "Before %s", time_in_words(page, until))
                                         : NULL;
    for (size_t i = 1; i < COUNT_OF(PERIODS); i++)
        if (!until && text_equal(since, PERIODS[i][0]))
            caption = PERIODS[i][1];
    int64_t time;
    bool is_mistyped = (since && !time_parse_or_ago(since, &time, NULL)) ||
                       (until && !time_parse_or_ago(until, &time, NULL));
    start_menu(page, is_mistyped ? NULL : caption, PERIODS[0][1], is_mistyped);
    for (size_t i = 0; i < COUNT_OF(PERIODS); i++) {
        start_choice(page, "since", PERIODS[i][0]);
        html(page->out, "<span>%s</span></a>", PERIODS[i][1]);
    }
    start_list_form(page, "fields", "since", "until");
    html(page->out,
         "<label>Since <input name=\"since\" value=\"%s\" placeholder=\"2026-03-01, or 36h\"></label>"
         "<label>Before <input name=\"until\" value=\"%s\" placeholder=\"2026-03-02 14:00\"></label>"
         "<button class=\"button\">Apply</button></form></div></details>",
         since, until);
}

/* The table keeps the counts of each one's column. */
static const struct name_menu {
    const char *name, *unset;
} NAME_MENUS[] = {{"program", "All programs"},
                  {"label", "All labels"},
                  {"release", "All releases"},
                  {"build_id", "All builds"},
                  {"host", "All hosts"}};

/* What the menus count. */
struct menu_crashes {
    struct crash_filter filter;
    member_list members; /* unless the filter is not set */
};

/* Each choice has the number of crashes that the list would show with it. */
static struct tally choices_of(struct web_page *page, const struct menu_crashes *crashes,
                               const struct filter_kind *kind)
{
    struct crash_filter others = crashes->filter;
    bool is_set = TAKE(others.values[kind - FILTER_KINDS]) != NULL;
    if (!filter_is_set(&others))
        return tally_fleet(page, kind->column, MOST_CHOICES);
    if (!is_set)
        return tally_names(page, &crashes->members, kind->column, MOST_CHOICES);
    GUARD(vector_release) member_list members = page_select(page, &others);
    return tally_names(page, &members, kind->column, MOST_CHOICES);
}

static void write_name_menu(struct web_page *page, const struct menu_crashes *crashes,
                            const struct name_menu *menu)
{
    const char *name = menu->name, *unset = menu->unset;
    const struct filter_kind *kind = filter_named(name);
    if (!page->website->table->highest[kind->column] && !page_parameter(page, name))
        return;
    struct tally tally = choices_of(page, crashes, kind), *choices = &tally;
    start_menu(page, page_parameter(page, name), unset, false);
    start_choice(page, name, NULL);
    html(page->out, "<span>%s</span></a>", unset);
    for (size_t i = 0; i < MIN(choices->count, MOST_CHOICES); i++) {
        const struct value_count *choice = &choices->items[i];
        start_choice(page, name, choice->text);
        if (!strcmp(name, "label"))
            html(page->out, "<i class=\"dot c%d\"></i>", colour_of_number(page->website, choice->value));
        html(page->out, "<span>%.80s</span><small>%s</small></a>", choice->text,
             format_count(page->arena, choice->crashes));
    }
    if (choices->distinct > MOST_CHOICES) {
        start_list_form(page, "fields", name, NULL);
        html(page->out, "<label>Another <input name=\"%s\"></label></form>", name);
    }
    html(page->out, "</div></details>");
}

static void write_chips(struct web_page *page, const char *searched)
{
    static const char *const IN_MENUS[] = {"since",   "until",    "program", "label",
                                           "release", "build_id", "host",    NULL};
    html(page->out, "<p class=\"chips\">");
    for (const struct filter_kind *kind = FILTER_KINDS; kind->name; kind++) {
        const char *name = kind->name, *value = page_parameter(page, name);
        bool in_tabs = page->kind == PAGE_CLUSTERS && text_equal(name, "state");
        if (value && !in_tabs && !text_among(name, IN_MENUS) && !text_equal(name, searched))
            html(page->out,
                 "<a class=\"chip undo\" href=\"%s\" title=\"Remove this filter\">%s: <b>%.60s</b></a>",
                 list_address(page, name, NULL), name, value);
    }
    html(page->out, "</p>");
}

void write_filter_bar(struct web_page *page, const char *searched, const char *hint)
{
    if (!page->request)
        return;
    struct menu_crashes crashes = {page_filter(page)};
    const char **state = &crashes.filter.values[filter_named("state") - FILTER_KINDS];
    if (page->kind == PAGE_CLUSTERS && !*state)
        *state = "unresolved";
    if (filter_is_set(&crashes.filter))
        crashes.members = page_select(page, &crashes.filter);
    if (page->complaint && page->kind != PAGE_STUDY && !page->request->form)
        html(page->out,
             "<p class=\"alert failing\" role=\"alert\">%s The list is shown without that filter.</p>",
             page->complaint);
    html(page->out, "<div class=\"filters\"><div class=\"joined\">");
    write_time_menu(page);
    for (size_t i = 0; i < COUNT_OF(NAME_MENUS) && !page->failed; i++)
        write_name_menu(page, &crashes, &NAME_MENUS[i]);
    vector_release(&crashes.members);
    html(page->out, "</div>");
    start_list_form(page, "find", searched, NULL);
    write_icon(page, "search");
    html(page->out,
         "<input type=\"search\" name=\"%s\" value=\"%s\" placeholder=\"%s\" aria-label=\"%s\"></form>",
         searched, page_parameter(page, searched), hint, hint);
    write_chips(page, searched);
    html(page->out, "</div>");
}
