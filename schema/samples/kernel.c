#include "schema/samples/kernel.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>

static const struct {
    const char *key, *suffix;
} PRESSURE_FIELDS[] = {{"avg10=", "avg10_ratio"},
                       {"avg60=", "avg60_ratio"},
                       {"avg300=", "avg300_ratio"},
                       {"total=", "seconds_total"}};

struct pressure_line {
    bool full;
    double values[COUNT_OF(PRESSURE_FIELDS)];
};

static bool take_word(const char **text, const char *word)
{
    *text += strspn(*text, " \t\r\n");
    if (!text_starts_with(*text, word))
        return false;
    *text += strlen(word);
    return true;
}

static bool take_pressure_line(const char **text, struct pressure_line *line)
{
    line->full = take_word(text, "full");
    if (!line->full && !take_word(text, "some"))
        return false;
    for (size_t i = 0; i < COUNT_OF(PRESSURE_FIELDS); i++) {
        if (!take_word(text, PRESSURE_FIELDS[i].key) || !isdigit((unsigned char)**text))
            return false;
        double value = strtod(*text, (char **)text);
        /* Averages are per cent with two decimals, and the total is microseconds. */
        line->values[i] = i + 1 < COUNT_OF(PRESSURE_FIELDS) ? round(value * 100) / 1e4 : value / 1e6;
        if (!isfinite(line->values[i]))
            return false;
    }
    *text += strspn(*text, " \t\r\n");
    return true;
}

bool sample_add_pressure(struct sample *sample, struct arena *arena, const char *resource, const char *cgroup,
                         const char *text)
{
    struct pressure_line lines[2];
    size_t count = 0;
    do {
        if (count == COUNT_OF(lines) || !take_pressure_line(&text, &lines[count++]))
            return false;
    } while (*text);
    if (count == 2 && lines[0].full == lines[1].full)
        return false;
    for (const struct pressure_line *line = lines; line < lines + count; line++) {
        if (line->full && !cgroup && !strcmp(resource, "cpu"))
            continue;
        for (size_t i = 0; i < COUNT_OF(PRESSURE_FIELDS); i++) {
            const char *name = arena_format(arena, "node_pressure_%s_%s_%s", resource,
                                            line->full ? "stalled" : "waiting", PRESSURE_FIELDS[i].suffix);
            sample_add(sample, series_name(arena, name, "cgroup", cgroup, NULL), line->values[i]);
        }
    }
    return true;
}

/* The counters that node_exporter renames, or that stick when their bits are all set. */
static const struct rdma_counter {
    const char *kernel, *exported;
    unsigned bits; /* 0 for one that wraps */
    bool in_words;
} RDMA_COUNTERS[] = {
    {"VL15_dropped", "vl15_dropped", 16},
    {"duplicate_request", "duplicate_requests_packets"},
    {"excessive_buffer_overrun_errors", "excessive_buffer_overrun_errors", 4},
    {"implied_nak_seq_err", "implied_nak_seq_errors"},
    {"link_downed", "link_downed", 8},
    {"link_error_recovery", "link_error_recovery", 8},
    {"local_ack_timeout_err", "local_ack_timeout_errors"},
    {"local_link_integrity_errors", "local_link_integrity_errors", 4},
    {"multicast_rcv_packets", "multicast_packets_received"},
    {"multicast_xmit_packets", "multicast_packets_transmitted"},
    {"np_cnp_sent", "np_cnp_packets_sent"},
    {"np_ecn_marked_roce_packets", "np_ecn_marked_roce_packets_received"},
    {"out_of_buffer", "out_of_buffer_drops"},
    {"out_of_sequence", "out_of_sequence_packets_received"},
    {"packet_seq_err", "packet_sequence_errors"},
    {"port_rcv_constraint_errors", "port_constraint_errors_received", 8},
    {"port_rcv_data", "port_data_received_bytes", 32, true},
    {"port_rcv_discards", "port_discards_received"},
    {"port_rcv_errors", "port_errors_received", 16},
    {"port_rcv_packets", "port_packets_received", 32},
    {"port_rcv_remote_physical_errors", "port_receive_remote_physical_errors", 16},
    {"port_rcv_switch_relay_errors", "port_receive_switch_relay_errors", 16},
    {"port_xmit_constraint_errors", "port_constraint_errors_transmitted", 8},
    {"port_xmit_data", "port_data_transmitted_bytes", 32, true},
    {"port_xmit_discards", "port_discards_transmitted", 16},
    {"port_xmit_packets", "port_packets_transmitted", 32},
    {"port_xmit_wait", "port_transmit_wait", 32},
    {"req_cqe_error", "req_cqes_errors"},
    {"req_cqe_flush_error", "req_cqes_flush_errors"},
    {"req_remote_invalid_request", "req_remote_invalid_request_errors"},
    {"resp_cqe_error", "resp_cqes_errors"},
    {"resp_cqe_flush_error", "resp_cqes_flush_errors"},
    {"resp_local_length_error", "resp_local_length_errors"},
    {"rnr_nak_retry_err", "rnr_nak_retry_packets_received"},
    {"roce_adp_retrans", "roce_adp_retransmits"},
    {"roce_adp_retrans_to", "roce_adp_retransmits_timeout"},
    {"roce_slow_restart", "roce_slow_restart_used"},
    {"roce_slow_restart_trans", "roce_slow_restart"},
    {"rp_cnp_handled", "rp_cnp_packets_handled"},
    {"rp_cnp_ignored", "rp_cnp_ignored_packets_received"},
    {"rx_dct_connect", "rx_dct_connect_requests"},
    {"rx_icrc_encapsulated", "rx_icrc_encapsulated_errors"},
    {"symbol_error", "symbol_error", 16},
    {"unicast_rcv_packets", "unicast_packets_received"},
    {"unicast_xmit_packets", "unicast_packets_transmitted"},
};

static struct rdma_counter rdma_counter_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(RDMA_COUNTERS); i++)
        if (!strcmp(RDMA_COUNTERS[i].kernel, name))
            return RDMA_COUNTERS[i];
    return (struct rdma_counter){name, name};
}

void sample_add_rdma(struct sample *sample, struct arena *arena, const char *device, const char *port,
                     const char *counter, uint64_t value)
{
    struct rdma_counter known = rdma_counter_named(counter);
    bool stuck = value == UINT64_MAX || (known.bits && value == (UINT64_C(1) << known.bits) - 1);
    if (stuck || !strcmp(counter, "lifespan"))
        return;
    /* Some drivers list how many queues and regions are in use, which goes down as well as up. */
    bool gauge = text_starts_with(counter, "active_") || text_starts_with(counter, "watermark_");
    char *name = arena_format(arena, "node_infiniband_%s%s", known.exported, gauge ? "" : "_total");
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '_';
    sample_add(sample, series_name(arena, name, "device", device, "port", port, NULL),
               (double)value * (known.in_words ? 4 : 1));
}
