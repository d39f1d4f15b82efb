import pytest

from lfsr_cli.system import cgroups, machine

VERSION_2 = {
    "job/cpu.max": "50000 100000\n",
    "job/memory.max": "4000\n",
    "job/memory.current": "3000\n",
    "job/memory.stat": "anon 2500\ninactive_file 500\n",
    "job/step/cpu.max": "max 100000\n",
    "job/step/memory.max": "max\n",
    "job/step/memory.current": "100\n",
    "job/step/memory.stat": "anon 100\ninactive_file 0\n",
}
VERSION_1 = {
    "cpu,cpuacct/cpu.cfs_quota_us": "50000\n",
    "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    "cpu,cpuacct/job/cpu.cfs_quota_us": "-1\n",
    "cpu,cpuacct/job/cpu.cfs_period_us": "100000\n",
    "memory/job/memory.limit_in_bytes": "4000\n",
    "memory/job/memory.usage_in_bytes": "3000\n",
    "memory/job/memory.stat": "inactive_file 1\ntotal_inactive_file 500\n",
}


@pytest.mark.parametrize(
    ("membership", "files"),
    [("0::/job/step\n", VERSION_2), ("4:memory:/job\n3:cpu,cpuacct:/job\n", VERSION_1)],
)
def test_a_containers_limits_hold(tmp_path, monkeypatch, membership, files):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "_MOUNT", tmp_path)
    monkeypatch.setattr(machine, "_quotas", machine._quotas.__wrapped__)
    assert list(cgroups.cpu_quotas()) == [0.5]
    assert machine.cores() == 1
    assert machine.free_memory() == 1500


def test_a_system_without_control_groups_has_no_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "absent")
    assert not [*cgroups.cpu_quotas(), *cgroups.free_memory()]
