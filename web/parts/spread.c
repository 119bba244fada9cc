/* How some crashes are spread over hosts, CPUs, programs and labels. */
#include "base/text.h"
#include "web/charts/charts.h"
#include "web/parts/parts.h"

enum { MOST_VALUES = 4, MOST_KEYS = 4 };

/* To the crashes that also have this value; in a report, only a host has a page. */
static void write_value(struct web_page *page, const char *filter, const char *value, const char *text)
{
    const char *list = crashes_address(page);
    html(page->out, "<div class=\"cut %s\" title=\"%.300s\">",
         text_equal(filter, "symbol") || text_equal(filter, "host") ? "tail" : "", text);
    if (text_equal(filter, "host"))
        link_host(page, text);
    else
        link_or_text(page, list ? address_with(page->arena, list, filter, value) : NULL, "plain", text);
    html(page->out, "</div>");
}

static void write_group(struct web_page *page, const char *title, const struct tally *tally,
                        const char *filter)
{
    if (!tally->count)
        return;
    html(page->out, "<div class=\"group\"><h3>%.60s <small>%s</small></h3>", title,
         format_count(page->arena, (int64_t)tally->distinct));
    for (size_t i = 0; i < MIN(tally->count, MOST_VALUES); i++) {
        const struct value_count *count = &tally->items[i];
        double share = (double)count->crashes / (double)tally->crashes;
        write_value(page, filter,
                    text_equal(filter, "labels") ? arena_format(page->arena, "%s=%s", title, count->text)
                    : text_equal(filter, "cpu")  ? strchr(count->text, ' ') + 1
                                                 : count->text,
                    count->text);
        chart_meter(page, share,
                    text_equal(filter, "label")
                        ? arena_format(page->arena, "c%d", colour_of_label(count->text))
                        : "fill");
        html(page->out, "<div class=\"number\" title=\"%s\">%s</div>",
             format_crashes(page->arena, count->crashes), format_share(page->arena, share));
    }
    html(page->out, "</div>");
}

static void write_column(struct web_page *page, const char *title, const member_list *members,
                         enum crash_column column, const char *filter)
{
    struct tally tally =
        (column == CRASH_CPU ? tally_column : tally_names)(page, members, column, MOST_VALUES);
    FOR_EACH (count, &tally)
        if (column == CRASH_CPU)
            count->text = arena_format(page->arena, "CPU %d", (int)count->value - 1);
    write_group(page, title, &tally, filter);
}

void part_spread(struct web_page *page, const member_list *members, const struct tally *hosts)
{
    if (!members->count)
        return;
    card_start(page, "Spread", NULL);
    html(page->out, "<div class=\"spread\">");
    if (!hosts) {
        write_column(page, "Labels", members, CRASH_LABEL, "label");
    } else {
        write_group(page, "Hosts", hosts, "host");
        write_column(page, "CPU models", members, CRASH_CPU_MODEL, "cpu_model");
        write_column(page, "Logical CPUs", members, CRASH_CPU, "cpu");
    }
    write_column(page, "Symbols", members, CRASH_SYMBOL, "symbol");
    write_column(page, "Programs", members, CRASH_PROGRAM, "program");
    write_column(page, "Builds", members, CRASH_BUILD, "build_id");
    struct key_tally keys[MOST_KEYS];
    size_t count = tally_labels(page, members, MOST_VALUES, keys, MOST_KEYS);
    for (size_t i = 0; i < count; i++)
        write_group(page, keys[i].key, &keys[i].values, "labels");
    if (count && keys->values.crashes < (int64_t)members->count)
        html(page->out, "<small>The last %zu count an even sample of %s.</small>", count,
             format_crashes(page->arena, keys->values.crashes));
    html(page->out, "</div>");
    card_finish(page);
}
