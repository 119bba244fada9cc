/* A bar for each of a host's logical CPUs. */
#include "web/charts/charts.h"

enum { MOST_CPUS = 1024, TOP = 18, HEIGHT = 54, NUMBERS = 8 };

struct cpu_strip {
    int64_t crashes[MOST_CPUS], highest, total;
    int cpus;
    struct maybe suspect;
};

static bool during(const struct crash_row *member, struct window life)
{
    return time_of(member) < 0 || (time_of(member) >= life.since && time_of(member) <= life.until);
}

static void count_cpus(struct cpu_strip *strip, const member_list *members, const struct host_summary *life)
{
    if (life) {
        strip->cpus = (int)MIN(MAX(life->cpus, 0), MOST_CPUS);
        strip->suspect = (struct maybe){life->cpu, life->cpu >= 0};
    }
    FOR_EACH_MEMBER (member, members) {
        int cpu = (int)crash_value(member, CRASH_CPU) - 1;
        if (cpu < 0 || cpu >= MOST_CPUS || !during(member, life_window(life)))
            continue;
        strip->crashes[cpu]++;
        strip->total++;
        strip->highest = MAX(strip->highest, strip->crashes[cpu]);
        strip->cpus = MAX(strip->cpus, cpu + 1);
    }
}

static void draw_cpu(struct web_page *page, const struct cpu_strip *strip, int cpu)
{
    double width = 100.0 / MAX(strip->cpus, NUMBERS), x = (cpu + 0.08) * width, middle = (cpu + 0.5) * width;
    double height = (double)strip->crashes[cpu] * HEIGHT / (double)MAX(strip->highest, 3);
    bool suspect = strip->suspect.known && strip->suspect.value == cpu;
    html(page->out,
         "<g class=\"%s\"><title>CPU %d: %s</title>"
         "<rect class=\"track\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" height=\"%d\" rx=\"2\"/>",
         suspect ? "cpu suspect" : "cpu", cpu, format_crashes(page->arena, strip->crashes[cpu]), x,
         0.84 * width, TOP, HEIGHT);
    if (height > 0)
        html(page->out,
             "<rect class=\"fill\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.1f\" height=\"%.1f\" rx=\"2\"/>", x,
             0.84 * width, TOP + HEIGHT - MAX(height, 2), MAX(height, 2));
    if (suspect)
        html(page->out, "<text class=\"%s\" x=\"%.2f%%\" y=\"12\">CPU %d: %s of %s</text>",
             middle > 50 ? "end" : "", middle > 50 ? x + 0.84 * width : x, cpu,
             format_count(page->arena, strip->crashes[cpu]), format_crashes(page->arena, strip->total));
    html(page->out, "</g>");
    if (cpu % ((strip->cpus + NUMBERS - 1) / NUMBERS) == 0)
        html(page->out, "<text class=\"middle\" x=\"%.2f%%\" y=\"%d\">%d</text>", middle, TOP + HEIGHT + 16,
             cpu);
}

void chart_cpu_strip(struct web_page *page, const member_list *members, const struct host_summary *life)
{
    struct cpu_strip *strip = arena_allocate(page->arena, 1, sizeof *strip);
    count_cpus(strip, members, life);
    if (!strip->total)
        return;
    card_start(page, "Crashes per logical CPU",
               arena_format(page->arena, "The most on one is %s", format_count(page->arena, strip->highest)));
    html(page->out,
         "<div class=\"strip\"><svg role=\"img\" aria-label=\"Crashes per logical CPU\" height=\"%d\">",
         TOP + HEIGHT + 20);
    for (int cpu = 0; cpu < strip->cpus; cpu++)
        draw_cpu(page, strip, cpu);
    html(page->out, "</svg></div>");
    card_finish(page);
}
