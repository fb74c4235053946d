"""The device files that sandboxed code may write to: sinks, terminals and accelerators."""

from __future__ import annotations

import glob
import re

_PLAIN = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts")
# NVIDIA, also on Tegra and under WSL; AMD and Intel; TPUs; Neuron; links between GPUs.
_ACCELERATORS = (
    *("nvidia*", "nvhost*", "nvgpu", "nvmap", "dxg"),
    *("kfd", "dri", "accel*", "vfio", "neuron*", "infiniband", "gdrdrv"),
)
_TPU_LOCK = "/tmp/libtpu_lockfile"
# CUDA does not start unless it can name its threads.
_THREAD_NAME = re.compile(r"/proc/\d+/(task/\d+/)?comm")
# Where NVIDIA's driver finds its daemons.
DRIVER_SOCKETS = ("/run/nvidia-persistenced", "/run/nvidia-fabricmanager", "/tmp/nvidia-mps")
# POSIX semaphores and shared memory, which `multiprocessing` uses, are files here.
SHARED_MEMORY = "/dev/shm"


def writable() -> list[str]:
    """The writable device files that exist on this machine."""
    patterns = [*(f"/dev/{name}" for name in _PLAIN + _ACCELERATORS), _TPU_LOCK]
    return [path for pattern in patterns for path in glob.glob(pattern)]


def names_a_thread(path: str) -> bool:
    return _THREAD_NAME.fullmatch(path) is not None
