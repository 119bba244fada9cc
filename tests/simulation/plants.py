"""What can be planted in a fleet: faults, their look-alikes, and bugs that have a cause."""

from typing import Callable

from simulation.fleet import ONE_OFFS, EVERYDAY, Fleet, Host


def slipping(fleet: Fleet, crashes: int) -> list[Host]:
    host = fleet.take("slipping stack pointer", faulty=True)
    for _ in range(crashes):
        fleet.crash(host, "misaligned-stack", since=fleet.days / 2)
    return [host]


def bad_core(fleet: Fleet, crashes: int) -> list[Host]:
    """Ordinary crashes, all on the host's last CPU."""
    host = fleet.take("bad core", faulty=True)
    for _ in range(crashes):
        fleet.crash(host, fleet.random.choice(EVERYDAY), since=fleet.days / 3, cpu=host.cpus - 1)
    return [host]


def bad_memory(fleet: Fleet, crashes: int) -> list[Host]:
    """Flips of low bits, which leave no mechanism to recognize."""
    host = fleet.take("bad memory", faulty=True)
    for _ in range(crashes):
        fleet.crash(host, fleet.random.choice(["bad-access", "heap-corruption", "null-deref"]), since=fleet.days / 3)
    return [host]


def guests(fleet: Fleet, hosts: list[Host], role: str, crashes: int) -> list[Host]:
    for number in range(crashes):
        fleet.crash(hosts[number % len(hosts)], "misaligned-stack")
    for host in hosts:
        host.role, host.faulty = role, True
    return hosts


def succession(fleet: Fleet, crashes: int) -> list[Host]:
    """Up to five virtual machines in a row on a physical host that nothing names."""
    first = fleet.days - 18
    hosts = [fleet.add_host(first + 3 * n, first + 3 * n + 2.95, zone="iad-2") for n in range(min(crashes, 5))]
    return guests(fleet, hosts, "succession", crashes)


def physical_host(fleet: Fleet, crashes: int) -> list[Host]:
    """Six virtual machines side by side on a physical host that the inventory names, as it does others."""
    hosts = [fleet.add_host(0, fleet.days, zone="ams-1") for _ in range(6)]
    for host in hosts:
        host.physical = "metal-bad"
    for number, host in enumerate(fleet.unused[:len(fleet.unused) // 3]):
        host.physical = f"metal-{number // 6}"
    return guests(fleet, hosts, "physical host", crashes)


def hot_bug(fleet: Fleet) -> tuple[str, str, str]:
    """One of the background's bugs, by how common it is. So plant what uses it after the background."""
    return fleet.random.choices(fleet.bugs, [1 / (rank + 1) for rank in range(len(fleet.bugs))])[0]


def wide_host(fleet: Fleet, role: str) -> Host:
    """A faulty host whose software may run on any of at least 24 CPUs."""
    host = fleet.take(role, faulty=True)
    while host.cpus < 24 or host.pinned is not None:
        host.role, host.faulty = "healthy", False
        host = fleet.take(role, faulty=True)
    return host


def slips_in_one_function(fleet: Fleet, crashes: int) -> list[Host]:
    host = wide_host(fleet, "slips in one function")
    _, symbol, program = fleet.bugs[0]
    for _ in range(crashes):
        fleet.crash(host, "misaligned-stack", symbol, since=fleet.days * 2 / 3, cpu=host.cpus - 1, program=program)
    return [host]


def one_wrong_result(fleet: Fleet, crashes: int) -> list[Host]:
    """One CPU fails a check that a common bug fails too."""
    host = wide_host(fleet, "one wrong result")
    kind, symbol, program = fleet.bugs[2]
    for _ in range(crashes):
        fleet.crash(host, kind, symbol, since=fleet.days * 2 / 3, cpu=host.cpus - 1, program=program)
    return [host]


def sibling_threads(fleet: Fleet, crashes: int) -> list[Host]:
    """The fleet's everyday crashes, on the two threads of one core."""
    host = wide_host(fleet, "sibling threads")
    for number in range(crashes):
        kind, symbol, program = hot_bug(fleet)
        fleet.crash(host, kind, symbol, since=fleet.days * 2 / 3, cpu=5 + number % 2 * host.cpus // 2, program=program)
    return [host]


def flips_in_hot_code(fleet: Fleet, crashes: int) -> list[Host]:
    host = fleet.take("flips in hot code", faulty=True)
    for _ in range(crashes):
        _, symbol, program = hot_bug(fleet)
        fleet.crash(host, "bit-flip", symbol, since=fleet.days * 2 / 3, program=program)
    return [host]


HOT_FAULTS: list[Callable[[Fleet, int], list[Host]]] = [
    slips_in_one_function, one_wrong_result, sibling_threads, flips_in_hot_code]
FAULTS: list[Callable[[Fleet, int], list[Host]]] = [
    slipping, bad_core, bad_memory, *HOT_FAULTS, succession, physical_host]


def add_poison_decoys(fleet: Fleet) -> None:
    """Healthy hosts whose data is bad, and a program whose threads are pinned."""
    late = fleet.days * 3 / 4
    one_site, many_sites, pinned_shard = map(fleet.take, ["poisoned shard", "poisoned heap", "poisoned pinned shard"])
    for _ in range(15):
        fleet.crash(one_site, "bad-access", "Shard::scan", since=late, program="index")
        fleet.crash(many_sites, fleet.random.choice(["bad-access", "heap-corruption"]), since=late, program="ranker")
        fleet.crash(pinned_shard, "null-deref", "Shard::merge", since=late, cpu=7, program="sharded")
    for host in fleet.draw(len(fleet.hosts) // 10):
        cpu, symbol = fleet.random.randrange(host.cpus), f"Shard::step{fleet.random.randrange(10)}"
        for _ in range(fleet.random.randint(1, 4)):
            fleet.crash(host, "null-deref", symbol, cpu=cpu, program="sharded")
    for host in fleet.draw(len(fleet.hosts) // 20) + [fleet.take("tagged pointers")] * 8:
        fleet.crash(host, "bit-flip", "Value::untag", program="gateway")


def add_host_decoys(fleet: Fleet) -> None:
    """Healthy hosts that crash at many sites of their own. Plant them before the background."""
    late = fleet.days - 8
    fleet.take("busier than its inventory says").load = 25
    looping, short_of_memory, full_disk, watched, old = map(fleet.take, [
        "crash loop at changing sites", "out of memory", "full disk", "watchdog", "missing instruction"])
    for number in range(300):
        fleet.crash(looping, "bad-access", f"poisoned{fleet.random.randrange(40)}", day=late + number / 288, cpu=1)
    for _ in range(20):
        fleet.crash(short_of_memory, "abort", since=late)
        fleet.crash(full_disk, "bus-error", since=late)
        fleet.crash(watched, "external-signal")
        fleet.crash(old, "illegal-instruction")


def add_software_decoys(fleet: Fleet) -> None:
    canary, miscompiled, developer, unlucky = map(fleet.take, [
        "lone canary", "miscompiled canary", "developer's host", "one assembly routine"])
    developer.pinned = 0
    for number in range(15):
        fleet.crash(canary, "heap-corruption", since=fleet.days - 5, program="index", build="ca" * 20)
        fleet.crash(miscompiled, "misaligned-stack", since=fleet.days - 5, program="ranker", build="cb" * 20)
        fleet.crash(developer, fleet.random.choice(EVERYDAY), program="a.out")
        fleet.crash(unlucky, "misaligned-stack", "crc32_asm", caller=f"Checksum{number}::update", program="index")


def add_caused_bugs(fleet: Fleet, crashes: int) -> None:
    """Each one's symbol names its cause. The step comes with the gateway's build of day 35."""
    for host in fleet.draw(crashes, risk=lambda host: 20 if host.model == "Icelake" else 1):
        fleet.crash(host, "illegal-instruction", "by_model", program="ranker")
    for host in fleet.draw(crashes, risk=lambda host: 20 if host.zone == "sin-1" else 1):
        fleet.crash(host, "assertion", "by_zone", program="index")
    for host in fleet.draw(crashes // 5):
        fleet.crash(host, "null-deref", "by_step", program="gateway")
    for host in fleet.draw(crashes, since=36):
        fleet.crash(host, "null-deref", "by_step", since=36, program="gateway")


def eventful_fleet(seed: int, hosts: int, crashes: int, one_offs: float = ONE_OFFS) -> Fleet:
    """All of the above, with faults that stand well clear of the background."""
    fleet = Fleet(seed, hosts - 11)
    add_host_decoys(fleet)
    add_software_decoys(fleet)
    slipping(fleet, 10)
    bad_core(fleet, 16)
    succession(fleet, 10)
    physical_host(fleet, 12)
    add_caused_bugs(fleet, max(crashes // 100, 100))
    fleet.add_background(max(crashes - len(fleet.crashes), 0), one_offs)
    return fleet
