"""Holds the energy that /usage charges to a PyTorch job against the card's own counter.

Usage: job_energy.py [CLVITALS]. It needs an idle NVIDIA card and PyTorch, and takes under 15 s
if PyTorch loads in 4. The daemon runs at its default interval. The job holds the card idle for a
second, and then multiplies matrices. The counter is read just before the job first opens the
card, and again when its process has gone. The exit status is 1 if the two differ by over 3%.
"""
import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

JOB_S, IDLE_S, TOLERANCE = 9, 1, 0.03
JOB = """
import os, sys, time, torch
print(flush=True)
job_s, idle_s = map(float, input().split())
end = time.monotonic() + job_s
matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
time.sleep(idle_s)
while time.monotonic() < end:
    for _ in range(20):
        matrix @ matrix
    torch.cuda.synchronize()
os._exit(0)
"""


def open_counter():
    """A function that reads the first card's counter, in joules."""
    nvml, card = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
    assert nvml.nvmlInit_v2() == 0
    assert nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(card)) == 0

    def read():
        millijoules = ctypes.c_ulonglong()
        assert nvml.nvmlDeviceGetTotalEnergyConsumption(card, ctypes.byref(millijoules)) == 0
        return millijoules.value / 1000
    return read


def connect(daemon):
    """A function that asks the daemon for a path."""
    address = next(found[1] for line in daemon.stderr
                   if (found := re.search(r"listening on (http://\S+)", line)))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return lambda path: json.load(opener.open(address + path, timeout=10))


def measure(daemon, job, start):
    read_counter, get = open_counter(), connect(daemon)
    get("/sensors")
    assert job.stdout.readline(), "PyTorch could not be imported"
    # Listing the devices can open the card for a moment, and its vacant draw takes two readings.
    time.sleep(max(0, start + 2.7 - time.monotonic()))
    before = {entry["tenant"]: entry["energy_joules"] or 0 for entry in get("/usage")["usage"]}
    began, first_j = time.monotonic(), read_counter()
    print(JOB_S, IDLE_S, file=job.stdin, flush=True)
    assert job.wait() == 0, "the job failed"
    counted_j, seconds = read_counter() - first_j, time.monotonic() - began
    usage = get("/usage?wait=2")["usage"]
    print(json.dumps(usage, indent=1))
    charged_j = max((entry["energy_joules"] - before.get(entry["tenant"], 0) for entry in usage
                     if entry["energy_joules"] is not None), default=0)
    error = charged_j / counted_j - 1
    print(f"counter {counted_j:.0f} J in {seconds:.2f} s; /usage {charged_j:.0f} J; "
          f"difference {error:+.2%}; all in {time.monotonic() - start:.1f} s")
    return abs(error) <= TOLERANCE


def main():
    start = time.monotonic()
    binary = sys.argv[1] if sys.argv[1:] else Path(__file__).resolve().parents[2] / "build/clvitals"
    with tempfile.TemporaryDirectory() as state:
        job = subprocess.Popen([sys.executable, "-c", JOB], stdin=subprocess.PIPE, text=True,
                               stdout=subprocess.PIPE,
                               env={**os.environ, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"})
        daemon = subprocess.Popen([binary, "serve", "--listen", "127.0.0.1:0", "--state-dir", state,
                                   "--set=sensors.processes=on", "--set=bench.schedule=off"],
                                  stderr=subprocess.PIPE, text=True)
        try:
            return 0 if measure(daemon, job, start) else 1
        finally:
            job.kill()
            daemon.terminate()
            daemon.wait()


if __name__ == "__main__":
    sys.exit(main())
