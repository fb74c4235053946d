import subprocess
import sys

INTERRUPTED_AMONG_LONG_RESULTS = """
import multiprocessing, os, time
from jaxlint.driver.processes import map_in_pool

def deliver(result):
    workers[:] = (child.pid for child in multiprocessing.active_children())
    time.sleep(0.05)
    raise KeyboardInterrupt

# The system is asked, as the pool's thread may have reaped a worker and not yet noted that.
def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True

workers = []
for _ in range(8):
    try:
        map_in_pool(bytes, [1] + [20_000_000] * 50, 2, deliver)
    except KeyboardInterrupt:
        print(len(workers), sum(map(is_alive, workers)), end=";", flush=True)
os._exit(0)
"""


def test_an_interrupt_does_not_wait_for_half_a_result():
    command = [sys.executable, "-c", INTERRUPTED_AMONG_LONG_RESULTS]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
    assert (done.stdout, done.stderr) == ("2 0;" * 8, "")
