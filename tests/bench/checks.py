"""What checks cost on this machine's real cards, and how they behave beside other work.

  checks.py alone COUNT      times `clvitals check` with no daemon, on one history
  checks.py client COUNT     the same as a daemon's client
  checks.py idle SECONDS     the memory and CPU time of an idle daemon and its children
  checks.py yield            how soon a scheduled screen leaves a card to a PyTorch job
"""
import collections
import contextlib
import datetime
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

BINARY = os.environ.get("CLVITALS", Path(__file__).resolve().parents[2] / "build/clvitals")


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
    def ticks(pids):
        return sum(int(field) for pid in pids
                   for field in Path(f"/proc/{pid}/stat").read_text().split()[13:15])
    with daemon(state) as (process, _):
        time.sleep(1.5)
        pids = [process.pid, *children(process.pid)]
        before = ticks(pids)
        time.sleep(float(seconds))
        share = (ticks(pids) - before) / os.sysconf("SC_CLK_TCK") / float(seconds)
        kilobytes = sum(int(line.split()[1]) for pid in pids
                        for line in Path(f"/proc/{pid}/smaps").read_text().splitlines()
                        if line.startswith("Pss:"))
    print(f"{kilobytes / 1000:.1f} MB PSS and {share:.2%} of a core, in {len(pids)} processes")


def make_way(state):
    import torch
    with daemon(state, "bench.schedule=4s", "bench.deep_screen=2s") as (process, get):
        def screening():
            return [job["id"] for job in get("/jobs?workload=deep_screen&state=running")["jobs"]
                    if job["results"]]
        while not (running := screening()):
            time.sleep(0.02)
        engine, = (pid for pid, name in children(process.pid).items() if "engine" in name)
        start, gone = time.monotonic(), []

        def watch():
            while Path(f"/proc/{engine}").exists():
                time.sleep(0.002)
            gone.append(time.monotonic() - start)
        watcher = threading.Thread(target=watch)
        watcher.start()
        torch.zeros(1, device="cuda").item()
        first_result_s = time.monotonic() - start
        watcher.join()
        last = get(f"/jobs/{running[0]}")["results"][-1]
    print(f"our engine was gone {gone[0]:.2f} s after PyTorch's first call began, which took "
          f"{first_result_s:.2f} s; {last['workload']}: {last['status']}, {last['message']}")


def main(command=None, *arguments):
    commands = {"alone": time_checks, "client": as_client, "idle": idle, "yield": make_way}
    if command not in commands:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as state:
        commands[command](state, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
