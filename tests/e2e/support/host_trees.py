"""Folders that stand in for a host's /proc and /sys, for the hardware and settings that this machine lacks."""

PORT = "sys/class/infiniband/mlx5_2/ports/1"
BOOT = "6f1c2a9e-0b7d-4c55-9d31-7a0e5b8c4f12"


def pressure(some=None, full=None):
    lines = {"some": some, "full": full}
    return "\n".join(f"{kind} avg10=12.50 avg60=3.00 avg300=0.07 total={total}"
                     for kind, total in lines.items() if total is not None)


def write(root, files):
    """Each file is replaced in one step, as a running agent may be reading it."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / ".new").write_text(f"{text}\n")
        (root / ".new").rename(root / path)
    return root


def gpu_node(root):
    return write(root, {
        "etc/machine-id": "0123456789abcdef0123456789abcdef",
        "proc/sys/kernel/hostname": "node-7", "proc/sys/kernel/osrelease": "6.8.0-45",
        "proc/sys/kernel/random/boot_id": BOOT, "proc/uptime": "86400.25 100.00",
        "proc/cpuinfo": "processor\t: 0\nmodel\t\t: 17\nmodel name\t: AMD EPYC 9654\nmicrocode\t: 0xa10113e\n",
        "sys/devices/system/cpu/online": "0-47,96-143,200",
        "proc/pressure/cpu": pressure(1500000, 0), "proc/pressure/memory": pressure(2000001, 1000000),
        "proc/pressure/io": pressure(30, 20), "proc/pressure/irq": pressure(full=250000),
        "proc/interrupts": "     CPU0  CPU1\n  0:  40  0  IO-APIC 2-edge timer\nTHR:  1  0  Threshold APIC interrupts\n"
                           "MCE:  2  3  Machine check exceptions\nMCP:  900  900  Machine check polls",
        "sys/devices/system/edac/mc/mc0/ce_count": 17, "sys/devices/system/edac/mc/mc0/ue_count": 0,
        "sys/devices/system/edac/mc/uevent": "",
        "sys/class/net/eth0/statistics/rx_bytes": 5000, "sys/class/net/eth0/statistics/rx_dropped": 3,
        "sys/class/net/eth0/statistics/rx_missed_errors": 4, "sys/class/net/veth1a2b/statistics/rx_bytes": 9,
        "sys/class/net/bonding_masters": "",
        f"{PORT}/counters/port_rcv_data": 1 << 40, f"{PORT}/counters/port_xmit_wait": 4294967295,
        f"{PORT}/counters/symbol_error": 65535, f"{PORT}/counters/link_downed": 2,
        f"{PORT}/counters/port_rcv_errors": "N/A (no PMA)", f"{PORT}/hw_counters/lifespan": 10,
        f"{PORT}/hw_counters/np_cnp_sent": 700, f"{PORT}/hw_counters/rp_cnp_handled": 65535,
        f"{PORT}/hw_counters/np_ecn_marked_roce_packets": 800, f"{PORT}/hw_counters/roce_adp_retrans": 6,
        "sys/class/infiniband/efa_0/hw_counters/keepAlive-rcvd": 11,
    })
