#include "epidemiology/history/wording.h"

#include "base/text.h"

#include <math.h>

/* Each is replaced, in this order, wherever it stands in a name. */
static const char *const WORDS[][2] = {
    {"node_", ""},
    {"_seconds_total", ""},
    {"_total", ""},
    {"_ratio", ""},
    {"pressure_cpu", "CPU pressure"},
    {"pressure_memory", "memory pressure"},
    {"pressure_io", "I/O pressure"},
    {"pressure_irq", "interrupt pressure"},
    {"pressure_waiting", "pressure (some)"},
    {"pressure_stalled", "pressure (full)"},
    {"infiniband_np_cnp_packets", "RoCE congestion notices"},
    {"infiniband_rp_cnp_packets", "RoCE congestion notices"},
    {"infiniband_np_ecn_marked_roce", "ECN-marked RoCE"},
    {"infiniband_roce_adp", "RoCE"},
    {"infiniband", "RDMA"},
    {"network_receive_drop", "received packets dropped"},
    {"network_transmit_drop", "outgoing packets dropped"},
    {"network_receive", "received"},
    {"network_transmit", "sent"},
    {"_errs", " errors"},
    {"edac_correctable", "corrected memory"},
    {"edac_uncorrectable", "uncorrected memory"},
    {"mce_", "machine-check "},
    {"memory_MemAvailable_bytes", "available memory"},
    {"load1", "load 1"},
};

const char *series_title(struct arena *arena, const char *name)
{
    const char *labels = name + strcspn(name, "{");
    char *title = arena_copy_span(arena, name, (size_t)(labels - name));
    for (size_t i = 0; i < COUNT_OF(WORDS) && text_starts_with(name, "node_"); i++) {
        const char *at = strstr(title, WORDS[i][0]);
        if (at)
            title = arena_format(arena, "%.*s%s%s", (int)(at - title), title, WORDS[i][1],
                                 at + strlen(WORDS[i][0]));
    }
    for (char *at = title; (at = strchr(at, '_'));)
        *at = ' ';
    for (const char *joint = ", "; (labels = strstr(labels, "=\"")); joint = " ") {
        const char *value = labels += 2;
        while (*labels && *labels != '"')
            labels += *labels == '\\' && labels[1] ? 2 : 1;
        bool is_port = value - name >= 6 && text_starts_with(value - 6, "port=");
        title = arena_format(arena, "%s%s%.*s", title, is_port && *joint == ' ' ? "/" : joint,
                             (int)(labels - value), value);
    }
    return title;
}

struct phrase level_text(const struct series *series, double level)
{
    struct phrase phrase = {"?"};
    const char *bytes = strstr(series->name, "_bytes"), *per = series->cumulative ? "/s" : "",
               *prefix = "kMGTPE";
    bool in_bytes = bytes && bytes < series->name + strcspn(series->name, "{");
    if (!isfinite(level) || !level)
        return level ? phrase : (struct phrase){"0"};
    if (series->is_share) {
        snprintf(phrase.text, sizeof phrase.text, "%.30s%%", rounded(100 * level).text);
        return phrase;
    }
    if (series->cumulative && level < 1 && !in_bytes) {
        per = level < 1.0 / 60 ? "/h" : "/min";
        level *= level < 1.0 / 60 ? 3600 : 60;
    }
    size_t steps = 0;
    for (; fabs(level) >= 999.5 && steps < strlen(prefix); steps++)
        level /= 1000;
    snprintf(phrase.text, sizeof phrase.text, "%.30s%s%.*s%s%s", rounded(level).text, in_bytes ? " " : "",
             steps > 0, prefix + (steps ? steps - 1 : 0), in_bytes ? "B" : "", per);
    return phrase;
}
