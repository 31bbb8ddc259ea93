"""Free memory and cores are what a container's control groups leave."""

import pytest

from tmlrun.processes.capacity import free_memory, usable_cores

V2 = {
    "proc/self/cgroup": "0::/ci/job\n",
    "sys/fs/cgroup/ci/job/memory.max": "max\n",
    "sys/fs/cgroup/ci/job/memory.current": "100\n",
    "sys/fs/cgroup/ci/job/cpu.max": "max 100000\n",
    "sys/fs/cgroup/ci/memory.max": "9000\n",
    "sys/fs/cgroup/ci/memory.current": "8000\n",
    "sys/fs/cgroup/ci/memory.stat": "anon 7000\ninactive_file 500\n",
    "sys/fs/cgroup/ci/cpu.max": "50000 100000\n",
}
V1_IN_DOCKER = {
    "proc/self/cgroup": "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "9000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "8000\n",
    "sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 500\n",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "50000\n",
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
}
V1_WITHOUT_LIMITS = V1_IN_DOCKER | {
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1\n",
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize("files", [V2, V1_IN_DOCKER])
def test_a_limit_caps_the_machines_figures(tmp_path, files):
    write(tmp_path, files)
    assert (free_memory(tmp_path), usable_cores(tmp_path)) == (1500, 0.5)


@pytest.mark.parametrize("files", [{}, V1_WITHOUT_LIMITS])
def test_without_a_limit_they_stand(tmp_path, files):
    write(tmp_path, files)
    assert 1 << 20 < free_memory(tmp_path) < 1 << 50
    assert usable_cores(tmp_path) >= 1
