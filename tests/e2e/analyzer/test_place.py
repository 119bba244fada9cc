"""What a core itself says of where it happened: the CPU, its model, the pod."""

import os

import pytest

import lab


@pytest.mark.parametrize("flags", ["", "-static"])
def test_the_logical_cpu_and_its_model_come_from_the_core(flags, tmp_path):
    binary = lab.build("crash.c", tmp_path / "crash", f"{lab.FRAME_POINTERS} {flags}")
    facts = dict(line.replace("\t", "").split(": ", 1) for line in open("/proc/cpuinfo") if ": " in line)
    model = f"family {int(facts['cpu family'])} model {int(facts['model'])} stepping {int(facts['stepping'])}"
    for cpu in sorted(os.sched_getaffinity(0))[:2]:
        record = lab.analyze(lab.dump(["taskset", "-c", cpu, binary, "null_deref"], tmp_path / "core"))
        assert record["cpu"] == cpu and record["cpu_model"].endswith(model)


def test_the_cpu_is_null_when_rseq_is_off(crash_program, tmp_path):
    env = lab.environment({"GLIBC_TUNABLES": "glibc.pthread.rseq=0"})
    assert lab.analyze(lab.dump([crash_program, "null_deref"], tmp_path / "core", env=env))["cpu"] is None


def test_a_containers_hostname_is_a_pod_and_never_a_host(crash_program, tmp_path):
    def place(**variables):
        record = lab.analyze(lab.dump([crash_program, "null_deref"], tmp_path / "core", env=lab.environment(variables)))
        return record["host"], record["labels"].get("pod")

    assert place(HOSTNAME="web-6f9", KUBERNETES_SERVICE_HOST="") == (None, None)
    assert place(HOSTNAME="web-6f9", KUBERNETES_SERVICE_HOST="kubernetes", NODE_NAME="node-9") == ("node-9", "web-6f9")
