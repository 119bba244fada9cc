#include "web/charts/charts.h"

#include "rules/epidemiology/profile.h"

#include <math.h>

enum { MOST_ROWS = 10, MOST_SYMBOLS = 100 };

void chart_meter(struct web_page *page, double share, const char *classes)
{
    html(page->out,
         "<svg class=\"meter\" aria-hidden=\"true\"><rect class=\"track\" width=\"100%%\" height=\"100%%\" "
         "rx=\"3\"/>"
         "<rect class=\"%s\" width=\"%.1f%%\" height=\"100%%\" rx=\"3\"/></svg>",
         classes, share > 0 ? MIN(MAX(100 * share, 0.8), 100) : 0);
}

static void draw_share(struct web_page *page, double share, double widest, const char *classes)
{
    html(page->out, "<div class=\"share\">");
    chart_meter(page, share / widest, classes);
    html(page->out, "<span class=\"number\">%s</span></div>", format_share(page->arena, share));
}

/* The rows that symbol_shares_of takes. Only the commonest symbols are told apart. */
static json_t *count_symbols(struct web_page *page, const member_list *members)
{
    struct tally commonest = tally_trait(page, members, TRAIT_SYMBOL, MOST_SYMBOLS);
    struct value_set symbols = value_set_new(page, TRAIT_SYMBOL);
    FOR_EACH (symbol, &commonest)
        value_set_add(&symbols, symbol->value);
    GUARD(map_release) struct map counts = {0};
    json_t *rows = page_hold(page, json_array());
    FOR_EACH_MEMBER (member, members) {
        uint32_t key[] = {trait_of(member, TRAIT_PROGRAM),
                          value_set_matches(&symbols, member) ? trait_of(member, TRAIT_SYMBOL) : 0,
                          trait_of(member, TRAIT_CPU_MODEL)};
        struct map_entry *entry = map_add(&counts, key, sizeof key);
        if (!entry->value) {
            json_array_append_new(rows, json_pack("[IIIo]", (json_int_t)key[0], (json_int_t)key[1],
                                                  (json_int_t)key[2], entry->value = json_integer(0)));
        }
        json_integer_set(entry->value, json_integer_value(entry->value) + 1);
    }
    return rows;
}

void chart_shares(struct web_page *page, const member_list *members)
{
    int64_t profiled;
    struct query query = web_query(page->website->store, "has_profiles");
    if (!page_check(page, query_finish_integer(&query, &profiled, page->error)) || !profiled)
        return;
    json_t *shares = page_hold(page, symbol_shares_of(page->website->store, count_symbols(page, members),
                                                      page->kind == PAGE_CLUSTER, page->error)),
           *row;
    const json_t *rows[MOST_ROWS];
    size_t index, count = 0;
    double widest = 1e-9;
    json_array_foreach (shares, index, row)
        if (count < MOST_ROWS && !isnan(real_at(row, "cycle_share"))) {
            rows[count++] = row;
            widest = fmax(widest, fmax(real_at(row, "crash_share"), real_at(row, "cycle_share")));
        }
    if (!count)
        return;
    card_start(page, "Crashes and cycles",
               "Bad hardware strikes code in proportion to its CPU time; a bug does not");
    html(page->out, "<div class=\"shares\"><div class=\"heading\">Symbol</div><div class=\"heading\">Share "
                    "of crashes</div>"
                    "<div class=\"heading\">Share of cycles</div>");
    for (size_t i = 0; i < count; i++) {
        html(page->out, "<div class=\"cut\"><code>%.200s</code> <span class=\"quiet\">%.60s</span></div>",
             member_text(rows[i], "symbol"), member_text(rows[i], "program"));
        draw_share(page, real_at(rows[i], "crash_share"), widest, "fill");
        draw_share(page, real_at(rows[i], "cycle_share"), widest, "cycles");
    }
    html(page->out, "</div>");
    card_finish(page);
}
