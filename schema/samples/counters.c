#include "schema/samples/counters.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>

#define RDMA_PREFIX "node_infiniband_"
enum { WORD_BYTES = 4 };

/* Any other counter keeps its name, with _total. One of `bits` sticks at its maximum; the 32-bit ones are
 * wider on newer cards. */
static const struct rdma_counter {
    const char *kernel, *exported;
    int bits;
    bool words;
} RDMA_COUNTERS[] = {
    {"port_rcv_data", "port_data_received_bytes_total", 32, true},
    {"port_xmit_data", "port_data_transmitted_bytes_total", 32, true},
    {"port_rcv_packets", "port_packets_received_total", 32},
    {"port_xmit_packets", "port_packets_transmitted_total", 32},
    {"port_xmit_wait", "port_transmit_wait_total", 32},
    {"port_rcv_errors", "port_errors_received_total", 16},
    {"port_rcv_discards", "port_discards_received_total", 16},
    {"port_xmit_discards", "port_discards_transmitted_total", 16},
    {"port_rcv_remote_physical_errors", "port_receive_remote_physical_errors_total", 16},
    {"port_rcv_switch_relay_errors", "port_receive_switch_relay_errors_total", 16},
    {"symbol_error", "symbol_error_total", 16},
    {"VL15_dropped", "vl15_dropped_total", 16},
    {"link_downed", "link_downed_total", 8},
    {"link_error_recovery", "link_error_recovery_total", 8},
    {"port_rcv_constraint_errors", "port_constraint_errors_received_total", 8},
    {"port_xmit_constraint_errors", "port_constraint_errors_transmitted_total", 8},
    {"local_link_integrity_errors", "local_link_integrity_errors_total", 4},
    {"excessive_buffer_overrun_errors", "excessive_buffer_overrun_errors_total", 4},
    {"multicast_rcv_packets", "multicast_packets_received_total"},
    {"multicast_xmit_packets", "multicast_packets_transmitted_total"},
    {"unicast_rcv_packets", "unicast_packets_received_total"},
    {"unicast_xmit_packets", "unicast_packets_transmitted_total"},
    {"duplicate_request", "duplicate_requests_packets_total"},
    {"implied_nak_seq_err", "implied_nak_seq_errors_total"},
    {"local_ack_timeout_err", "local_ack_timeout_errors_total"},
    {"np_cnp_sent", "np_cnp_packets_sent_total"},
    {"np_ecn_marked_roce_packets", "np_ecn_marked_roce_packets_received_total"},
    {"out_of_buffer", "out_of_buffer_drops_total"},
    {"out_of_sequence", "out_of_sequence_packets_received_total"},
    {"packet_seq_err", "packet_sequence_errors_total"},
    {"req_cqe_error", "req_cqes_errors_total"},
    {"req_cqe_flush_error", "req_cqes_flush_errors_total"},
    {"req_remote_invalid_request", "req_remote_invalid_request_errors_total"},
    {"resp_cqe_error", "resp_cqes_errors_total"},
    {"resp_cqe_flush_error", "resp_cqes_flush_errors_total"},
    {"resp_local_length_error", "resp_local_length_errors_total"},
    {"rnr_nak_retry_err", "rnr_nak_retry_packets_received_total"},
    {"roce_adp_retrans", "roce_adp_retransmits_total"},
    {"roce_adp_retrans_to", "roce_adp_retransmits_timeout_total"},
    {"roce_slow_restart", "roce_slow_restart_used_total"},
    {"roce_slow_restart_trans", "roce_slow_restart_total"},
    {"rp_cnp_handled", "rp_cnp_packets_handled_total"},
    {"rp_cnp_ignored", "rp_cnp_ignored_packets_received_total"},
    {"rx_dct_connect", "rx_dct_connect_requests_total"},
    {"rx_icrc_encapsulated", "rx_icrc_encapsulated_errors_total"},
};

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct series_label *)a)->key, ((const struct series_label *)b)->key);
}

const char *series_spelled(struct arena *arena, const char *name, const struct series_label *labels,
                           size_t count)
{
    GUARD(vector_release) VECTOR(struct series_label) given = {0};
    for (size_t i = 0; i < count; i++)
        if (labels[i].value && *labels[i].value)
            *vector_add(&given) = labels[i];
    vector_sort(&given, by_key);
    /* Too long a name stays too long, for sample_check to refuse. */
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    FOR_EACH (label, &given) {
        buffer_printf(&text, "%c%s=\"", label == given.items ? '{' : ',', label->key);
        for (const char *at = label->value; *at; at++) {
            if (strchr("\\\"\n", *at))
                buffer_append_text(&text, "\\");
            buffer_append(&text, *at == '\n' ? "n" : at, 1);
        }
        buffer_append_text(&text, "\"");
    }
    return arena_format(arena, "%s%s%s", name, buffer_text(&text), given.count ? "}" : "");
}

/* Reads " KEY=NUMBER". */
static bool take_field(const char **at, const char *key, double *value)
{
    const char *start = *at + strspn(*at, " \t");
    if (!text_starts_with(start, key) || !isdigit((unsigned char)start[strlen(key)]))
        return false;
    char *end;
    *value = strtod(start + strlen(key), &end);
    *at = end;
    return isfinite(*value);
}

bool sample_add_pressure(struct sample *sample, struct arena *arena, const char *resource, const char *cgroup,
                         const char *text)
{
    static const char *const KEYS[] = {"avg10=", "avg60=", "avg300=", "total="};
    static const char *const ENDINGS[] = {"avg10_ratio", "avg60_ratio", "avg300_ratio", "seconds_total"};
    size_t lines = 0;
    for (const char *at = text; *(at += strspn(at, " \t\r\n")); lines++) {
        bool full = text_starts_with(at, "full ");
        if (!full && !text_starts_with(at, "some "))
            return false;
        at += strlen("some");
        double values[COUNT_OF(KEYS)];
        for (size_t i = 0; i < COUNT_OF(KEYS); i++)
            if (!take_field(&at, KEYS[i], &values[i]))
                return false;
        /* The kernel does not define this for the whole system. */
        if (full && !cgroup && text_equal(resource, "cpu"))
            continue;
        for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
            const char *name = arena_format(arena, "node_pressure_%s_%s_%s", resource,
                                            full ? "stalled" : "waiting", ENDINGS[i]);
            sample_add(sample, series_spelled(arena, name, &(struct series_label){"cgroup", cgroup}, 1),
                       i + 1 < COUNT_OF(KEYS) ? round(values[i] * 100) / 1e4 : values[i] / 1e6);
        }
    }
    return lines > 0;
}

void sample_add_rdma(struct sample *sample, struct arena *arena, const char *device, const char *port,
                     const char *counter, double value)
{
    if (text_equal(counter, "lifespan"))
        return;
    const struct rdma_counter *row = NULL;
    for (size_t i = 0; i < COUNT_OF(RDMA_COUNTERS) && !row; i++)
        row = text_equal(RDMA_COUNTERS[i].kernel, counter) ? &RDMA_COUNTERS[i] : NULL;
    char *name = arena_format(arena, RDMA_PREFIX "%s%s", row ? row->exported : counter,
                              row || text_ends_with(counter, "_total") ? "" : "_total");
    for (char *at = name; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? tolower(*at) : '_');
    const struct series_label labels[] = {{"device", device}, {"port", port}};
    sample_add(sample, series_spelled(arena, name, labels, COUNT_OF(labels)),
               row && row->words ? value * WORD_BYTES : value);
}

bool series_is(const char *series, const char *name)
{
    return text_starts_with(series, name) && strcspn(series, "{") == strlen(name);
}

double series_ceiling(const char *series)
{
    if (!text_starts_with(series, RDMA_PREFIX))
        return 0;
    for (const struct rdma_counter *row = RDMA_COUNTERS; row < RDMA_COUNTERS + COUNT_OF(RDMA_COUNTERS); row++)
        if (row->bits && series_is(series + strlen(RDMA_PREFIX), row->exported))
            return (ldexp(1, row->bits) - 1) * (row->words ? WORD_BYTES : 1);
    return UINT32_MAX;
}
