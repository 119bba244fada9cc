/* Network interfaces, and InfiniBand and RoCE ports. */
#include "host/probe/parts.h"

#include "schema/samples/devices.h"

#include <fnmatch.h>

#define NETDEV "sys/class/net"
#define RDMA "sys/class/infiniband"

/* node_exporter's series are the columns of /proc/net/dev, some of which add up several of sysfs's files.
 * sysfs is read instead because it shows the host's interfaces when it is mounted into a container. */
static const struct {
    const char *series, *files[5];
} NETDEV_SERIES[] = {
    {"node_network_receive_bytes_total", {"rx_bytes"}},
    {"node_network_receive_packets_total", {"rx_packets"}},
    {"node_network_receive_errs_total", {"rx_errors"}},
    {"node_network_receive_drop_total", {"rx_dropped", "rx_missed_errors"}},
    {"node_network_receive_fifo_total", {"rx_fifo_errors"}},
    {"node_network_receive_frame_total",
     {"rx_frame_errors", "rx_length_errors", "rx_over_errors", "rx_crc_errors"}},
    {"node_network_transmit_bytes_total", {"tx_bytes"}},
    {"node_network_transmit_packets_total", {"tx_packets"}},
    {"node_network_transmit_errs_total", {"tx_errors"}},
    {"node_network_transmit_drop_total", {"tx_dropped"}},
    {"node_network_transmit_fifo_total", {"tx_fifo_errors"}},
    {"node_network_transmit_colls_total", {"collisions"}},
    {"node_network_transmit_carrier_total",
     {"tx_carrier_errors", "tx_aborted_errors", "tx_window_errors", "tx_heartbeat_errors"}},
};

static bool matches_any(const char *const *patterns, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (!fnmatch(patterns[i], name, 0))
            return true;
    return false;
}

static bool is_wanted(const struct probe *probe, const char *name)
{
    const text_list *chosen = &probe->options.nics;
    return chosen->count ? matches_any(chosen->items, chosen->count, name) : !device_is_guest_end(name);
}

static bool add_interface(struct probe *probe, struct sample *sample, const char *name)
{
    const char *folder = arena_format(&probe->latest, NETDEV "/%s/statistics", name);
    size_t before = sample->metrics.count;
    for (size_t i = 0; i < COUNT_OF(NETDEV_SERIES); i++) {
        uint64_t sum, more;
        if (!probe_count(probe, folder, NETDEV_SERIES[i].files[0], &sum))
            continue;
        for (const char *const *file = NETDEV_SERIES[i].files + 1; *file; file++)
            sum += probe_count(probe, folder, *file, &more) ? more : 0;
        sample_add(sample, series_name(&probe->latest, NETDEV_SERIES[i].series, "device", name, NULL),
                   (double)sum);
    }
    return sample->metrics.count > before;
}

void probe_netdev(struct probe *probe, struct sample *sample)
{
    GUARD(vector_release) text_list names = kernel_names(&probe->latest, probe->root, NETDEV);
    size_t count = 0;
    FOR_EACH (name, &names) {
        if (!is_wanted(probe, *name))
            continue;
        if (count < PROBE_MOST_NICS)
            count += add_interface(probe, sample, *name);
        else
            probe_say_once(probe, "only the first %d network interfaces are sampled; choose with --nic",
                           PROBE_MOST_NICS);
    }
    if (!count)
        probe_say_once(probe, "no network interface to sample in %s", probe_path(probe, NETDEV));
}

static void add_rdma_folder(struct probe *probe, struct sample *sample, const char *device, const char *port,
                            const char *kind)
{
    const char *path = port ? arena_format(&probe->latest, RDMA "/%s/ports/%s/%s", device, port, kind)
                            : arena_format(&probe->latest, RDMA "/%s/%s", device, kind);
    GUARD(vector_release) text_list counters = kernel_names(&probe->latest, probe->root, path);
    FOR_EACH (counter, &counters) {
        uint64_t value;
        if (probe_count(probe, path, *counter, &value))
            sample_add_rdma(sample, &probe->latest, device, port, *counter, value);
    }
}

void probe_rdma(struct probe *probe, struct sample *sample)
{
    struct arena *arena = &probe->latest;
    GUARD(vector_release) text_list devices = kernel_names(arena, probe->root, RDMA);
    if (!devices.count)
        probe_say_once(probe, "no InfiniBand or RoCE device in %s", probe_path(probe, RDMA));
    FOR_EACH (device, &devices) {
        GUARD(vector_release)
        text_list ports = kernel_names(arena, probe->root, arena_format(arena, RDMA "/%s/ports", *device));
        add_rdma_folder(probe, sample, *device, NULL, "hw_counters");
        FOR_EACH (port, &ports) {
            add_rdma_folder(probe, sample, *device, *port, "counters");
            add_rdma_folder(probe, sample, *device, *port, "hw_counters");
        }
    }
}
