import subprocess
import sys

INTERRUPTED_AMONG_LONG_RESULTS = """
import multiprocessing, os, time
from jaxlint.driver.processes import map_in_pool

def deliver(result):
    time.sleep(0.05)
    raise KeyboardInterrupt

for _ in range(8):
    try:
        map_in_pool(bytes, [1] + [20_000_000] * 50, 2, deliver)
    except KeyboardInterrupt:
        print(len(multiprocessing.active_children()), end="", flush=True)
os._exit(0)
"""


def test_an_interrupt_does_not_wait_for_half_a_result():
    command = [sys.executable, "-c", INTERRUPTED_AMONG_LONG_RESULTS]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
    assert (done.stdout, done.stderr) == ("0" * 8, "")
