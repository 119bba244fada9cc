/* Symbols' shares of crashes beside their shares of cycles. */
#include "web/charts/charts.h"

#include "epidemiology/profile/shares.h"
#include "web/parts/tally.h"

#include <math.h>

enum { MOST_ROWS = 10, MOST_SYMBOLS = 2 * MOST_SYMBOL_SHARES };

static void draw_share(struct web_page *page, double share, double widest, const char *classes)
{
    html(page->out, "<div class=\"share\">");
    chart_meter(page, share / widest, classes);
    html(page->out, "<span class=\"number\">%s</span></div>", format_share(page->arena, share));
}

struct kind {
    uint32_t program, symbol, cpu_model;
};

struct kind_count {
    struct kind kind;
    json_int_t crashes;
};

static struct kind_count *count_of(struct web_page *page, struct map *counts, struct kind kind)
{
    struct map_entry *entry = map_add(counts, &kind, sizeof kind);
    if (!entry->value) {
        entry->value = arena_allocate(page->arena, 1, sizeof(struct kind_count));
        *(struct kind_count *)entry->value = (struct kind_count){kind};
    }
    return entry->value;
}

/* The rows that symbol_shares_of takes. Only the commonest symbols are told apart. */
static json_t *count_symbols(struct web_page *page, const member_list *members)
{
    enum { RECENT_BITS = 14 };
    struct tally commonest = tally_column(page, members, CRASH_SYMBOL, MOST_SYMBOLS);
    struct value_set symbols = value_set_new(page->arena, page->website->table, CRASH_SYMBOL);
    FOR_EACH (symbol, &commonest)
        value_set_add(&symbols, symbol->value);
    GUARD(map_release) struct map counts = {0};
    /* A million look-ups in the map would take longer than the rest of the page. */
    struct kind_count **recent = arena_allocate(page->arena, 1 << RECENT_BITS, sizeof(struct kind_count *));
    FOR_EACH_MEMBER (member, members) {
        struct kind kind = {crash_value(member, CRASH_PROGRAM),
                            crash_value(member, CRASH_SYMBOL) * value_set_matches(&symbols, member),
                            crash_value(member, CRASH_CPU_MODEL)};
        struct kind_count **count =
            &recent[(kind.program * 0x9e3779b1U + kind.symbol * 0x85ebca6bU + kind.cpu_model * 0xc2b2ae35U) >>
                    (32 - RECENT_BITS)];
        if (!*count || (*count)->kind.program != kind.program || (*count)->kind.symbol != kind.symbol ||
            (*count)->kind.cpu_model != kind.cpu_model)
            *count = count_of(page, &counts, kind);
        (*count)->crashes++;
    }
    json_t *rows = page_hold(page, json_array());
    for (struct map_entry *entry = NULL; (entry = map_next(&counts, entry));) {
        const struct kind_count *count = entry->value;
        json_array_append_new(rows, json_pack("[IIII]", (json_int_t)count->kind.program,
                                              (json_int_t)count->kind.symbol,
                                              (json_int_t)count->kind.cpu_model, count->crashes));
    }
    return rows;
}

void chart_shares(struct web_page *page, const member_list *members)
{
    if (!page_number(page, web_query(page->website->store, "has_profiles")))
        return;
    json_t *shares = page_hold(page, symbol_shares_of(page->website->store, count_symbols(page, members),
                                                      page->kind == PAGE_CLUSTER, page->error));
    const json_t *rows[MOST_ROWS];
    size_t count = 0;
    double widest = 1e-9;
    FOR_EACH_ITEM (row, shares)
        if (count < MOST_ROWS && !isnan(real_at(row, "cycle_share"))) {
            rows[count++] = row;
            widest = fmax(widest, fmax(real_at(row, "crash_share"), real_at(row, "cycle_share")));
        }
    if (!count)
        return;
    card_start(page, "Crashes and cycles",
               "Bad hardware strikes code in proportion to its CPU time; a bug does not");
    html(page->out, "<div class=\"shares\"><div class=\"heading\">Symbol</div>"
                    "<div class=\"heading\">Share of crashes</div>"
                    "<div class=\"heading\">Share of cycles</div>");
    for (size_t i = 0; i < count; i++) {
        html(page->out,
             "<div class=\"cut tail\"><code>%.200s</code> <span class=\"quiet\">%.60s</span></div>",
             json_member_text(rows[i], "symbol"), json_member_text(rows[i], "program"));
        draw_share(page, real_at(rows[i], "crash_share"), widest, "fill");
        draw_share(page, real_at(rows[i], "cycle_share"), widest, "cycles");
    }
    html(page->out, "</div>");
    card_finish(page);
}
