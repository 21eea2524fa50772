"""What `status`, `info` and `top` cost beside a daemon with 8 and with 80 fake NVIDIA cards, one of
them faulty. Run `make all fakes` first."""
import os
import statistics
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
os.environ.setdefault("CLVITALS", str(ROOT / "build/clvitals"))
sys.path.insert(0, str(ROOT / "tests/e2e"))
from fake_sensors import SensorTest, sound_card  # noqa: E402
from terminal import Terminal  # noqa: E402

WATCHED_S = 20


def time_ms(machine, command, runs):
    """From the start of the process to its end."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        assert "faulty" in machine.clvitals(command).stdout
        times.append(1000 * (time.perf_counter() - start))
    return f"{command}: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms"


def cpu_s(pid):
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def shares(pids, each_second):
    """Of one core, in percent."""
    start, before = time.monotonic(), [cpu_s(pid) for pid in pids]
    for _ in range(WATCHED_S):
        time.sleep(1)
        each_second()
    return [100 * (cpu_s(pid) - old) / (time.monotonic() - start) for pid, old in zip(pids, before)]


def measure(machine, count):
    machine.add_nvml(sound_card(1, RemappedRows=[0, 1, 0, 1]),
                     *map(sound_card, range(2, count + 1)))
    print(f"{count} cards, no daemon;", time_ms(machine, "status", 10))
    daemon = machine.serve()
    daemon.health()
    for command, runs in [("status", 100), ("info", 10)]:
        print(" ", time_ms(machine, command, runs))
    alone, = shares([daemon.process.pid], lambda: None)
    top = Terminal(machine, "top")
    top.wait_for("is faulty")
    own, serving = shares([top.process.pid, daemon.process.pid], top.text)
    print(f"  top: {own:.2f}% of a core, and {serving - alone:.2f}% more in the daemon")


for cards in (8, 80):
    test = SensorTest()
    test.setUp()
    try:
        measure(test, cards)
    finally:
        test.doCleanups()
