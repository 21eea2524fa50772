"""What checks cost on this machine's real cards, and how they behave beside other work.

  checks.py alone COUNT      times `clvitals check` with no daemon, on one history
  checks.py client COUNT     the same as a daemon's client
  checks.py idle SECONDS     the memory and CPU time of an idle daemon and its children
  checks.py yield COUNT      how soon a deep screen leaves an NVIDIA card to each of COUNT PyTorch
                             jobs, which start at random moments of its burn and of its screen;
                             it needs PyTorch and nvidia-ml-py
"""
import collections
import contextlib
import datetime
import itertools
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

BINARY = os.environ.get("CLVITALS", Path(__file__).resolve().parents[2] / "build/clvitals")
HOURLY_WORK_S = 12  # by then a new daemon has made the NVML calls that it repeats once an hour
STAGES, STAGE_S = ["burn", "screen"], 5
# It starts on the card at a line of input, prints the time of its first result, and holds the card
# until the input ends.
PYTORCH_JOB = """
import sys, time, torch
print(flush=True)
if sys.stdin.readline():
    torch.zeros(1, device="cuda").item()
    print(time.monotonic(), flush=True)
    sys.stdin.read()
"""


@contextlib.contextmanager
def daemon(state, *settings):
    """Gives its process, and a function that reads one of its routes."""
    process = subprocess.Popen([BINARY, "serve", "--listen=127.0.0.1:0", "--state-dir", state,
                                *(f"--set={setting}" for setting in settings)],
                               stderr=subprocess.PIPE, text=True)
    try:
        url = next(line for line in process.stderr if "listening on" in line).split()[-1]
        threading.Thread(target=process.stderr.read, daemon=True).start()

        def get(path):
            with urllib.request.urlopen(url + path, timeout=30) as reply:
                return json.load(reply)
        get("/devices")
        yield process, get
    finally:
        process.terminate()
        process.wait()


def seconds_between(start, end):
    return (datetime.datetime.fromisoformat(end) - datetime.datetime.fromisoformat(start)
            ).total_seconds()


def time_checks(state, count):
    seconds, outcomes = [], collections.Counter()
    for _ in range(int(count)):
        start = time.monotonic()
        done = subprocess.run([BINARY, "check", "--json", "--state-dir", state],
                              stdout=subprocess.PIPE, timeout=120)
        seconds.append(time.monotonic() - start)
        verdict = json.loads(done.stdout)
        results = verdict["job"]["results"]
        units = [result["details"].get("compute_units_tested") for result in results
                 if result["workload"] == "screen"]
        outcomes[f"{verdict['status']}: {verdict['reason']}; units screened: {units}"] += 1
    for outcome, times in outcomes.items():
        print(f"{times} x {outcome}")
    print(f"{min(seconds):.2f} to {max(seconds):.2f} s, median {statistics.median(seconds):.2f}")
    for result in results:
        if result.get("started_at"):
            print(f"  {result['label']}: {result['value']}, in "
                  f"{seconds_between(result['started_at'], result['finished_at']):.3f} s, of which "
                  f"{result['build_seconds']} s building")


def as_client(state, count):
    with daemon(state):
        time_checks(state, count)


def children(pid):
    """{pid: name}"""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            name, rest = stat.read_text().rsplit(")", 1)  # a name may have spaces
            if int(rest.split()[1]) == pid:
                found[int(stat.parent.name)] = name
    return found


def idle(state, seconds):
    def spend(pids, span_s):
        """The CPU seconds of all their threads, while this time passes."""
        def total():
            return sum(int(path.read_text().split()[0]) for pid in pids
                       for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
        before = total()
        time.sleep(span_s)
        return total() - before
    with daemon(state) as (process, _):
        time.sleep(1.5)
        pids = [process.pid, *children(process.pid)]
        print(f"{spend(pids, HOURLY_WORK_S) * 1000:.0f} ms of CPU in the first {HOURLY_WORK_S} s")
        share = spend(pids, float(seconds)) / float(seconds)
        kilobytes = sum(int(line.split()[1]) for pid in pids
                        for line in Path(f"/proc/{pid}/smaps").read_text().splitlines()
                        if line.startswith("Pss:"))
    print(f"{kilobytes / 1000:.1f} MB PSS and {share:.2%} of a core, in {len(pids)} processes")


def await_stage(get, workload):
    """The id of a deep screen, once it is running this member."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for job in get("/jobs?workload=deep_screen&state=running")["jobs"]:
            if len(job["results"]) == STAGES.index(workload):
                return job["id"]
        time.sleep(0.02)
    sys.exit(f"no deep screen came to its {workload}")


def time_making_way(job, engine, count_users):
    """Starts the job, and gives the seconds until NVML listed it, until our engine was gone, and
    until the job had its first result. The driver frees a process's memory before it is gone."""
    assert count_users() == 1, "our engine is not the card's only user"
    start, listed_s = time.monotonic(), math.nan
    print(file=job.stdin, flush=True)
    while Path(f"/proc/{engine}").exists():
        if math.isnan(listed_s) and count_users() > 1:
            listed_s = time.monotonic() - start
        time.sleep(0.005)
    gone_s = time.monotonic() - start
    ready_s = float(job.stdout.readline()) - start
    assert count_users() == 1, "the job is not the card's only user"
    return listed_s, gone_s, ready_s


def make_way(state, count):
    import pynvml
    pynvml.nvmlInit()
    card = pynvml.nvmlDeviceGetHandleByIndex(0)
    jobs = [subprocess.Popen([sys.executable, "-c", PYTORCH_JOB], text=True, stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE) for _ in range(int(count) + 1)]
    for job in jobs:
        assert job.stdout.readline(), "PyTorch could not be imported"
    alone, start = jobs.pop(), time.monotonic()
    ready_s = float(alone.communicate("\n")[0]) - start
    print(f"on an idle card, a job has its first result after {ready_s:.2f} s")
    with daemon(state, "bench.schedule=2s", f"bench.deep_screen={2 * STAGE_S}s") as (process, get):
        for job, stage in zip(jobs, itertools.cycle(STAGES)):
            job_id = await_stage(get, stage)
            time.sleep(random.uniform(1, STAGE_S - 1.5))
            engine, = (pid for pid, name in children(process.pid).items() if "engine" in name)
            listed_s, gone_s, ready_s = time_making_way(
                job, engine, lambda: len(pynvml.nvmlDeviceGetComputeRunningProcesses(card)))
            job.communicate()
            outcomes = [result["status"] for result in get(f"/jobs/{job_id}")["results"]]
            print(f"in {stage}: listed after {listed_s:.2f} s, our engine gone after {gone_s:.2f}"
                  f" s, first result after {ready_s:.2f} s;", *outcomes, flush=True)
        print(get("/health")["status"])


def main(command=None, *arguments):
    commands = {"alone": time_checks, "client": as_client, "idle": idle, "yield": make_way}
    if command not in commands:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as state:
        commands[command](state, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
