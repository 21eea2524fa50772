"""Measures a week of readings: its size, how soon it comes back, and what keeping it costs at idle.

Usage: readings.py [CARDS...]. The cards are fakes, and the past readings are made up.
"""
import math
import random
import statistics
import sys
import time
from pathlib import Path

from rig import Rig, eventually, sound_card, status_number
from stored_readings import fill_readings

IDLE_SECONDS = 60


def noise(card, time_s):
    """No value is a whole number, which SQLite would store in fewer bytes."""
    return [random.random() * scale for scale in (1, 8e10, 90, 700, 2e9, 3e9, 90)]


def time_query(daemon, query):
    times = []
    busy_before, _ = read_use(daemon.process.pid)
    for _ in range(9):
        start = time.perf_counter()
        reply = daemon.request("GET", f"/sensors/history?{query}")
        times.append(1e3 * (time.perf_counter() - start))
    busy_ms = 1e3 * (read_use(daemon.process.pid)[0] - busy_before) / len(times)
    rows = sum(len(card["rows"]) for card in reply.json["history"])
    print(f"  {query:22} {rows:6} rows  first {times[0]:.0f} ms, least {min(times):.0f}, "
          f"median {statistics.median(times):.0f}; on a core for {busy_ms:.0f}")


def read_use(pid):
    """Seconds on a core, and bytes sent to the disk."""
    seconds = sum(int(path.read_text().split()[0])
                  for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    counts = dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())
    return seconds, int(counts["write_bytes"])


def measure(count):
    with Rig() as rig:
        rig.add_nvml(*(sound_card(bus + 1) for bus in range(count)))
        daemon = rig.serve()
        eventually(lambda: len(daemon.get("/events?limit=200")["events"]) >= count)
        daemon.stop()
        fill_readings(rig.history, value=noise)
        print(f"{count} cards: {rig.history.stat().st_size / 1e6:.0f} MB")
        daemon = rig.serve()
        for query in ["since=1h", "since=25h&until=24h", "since=12h", "since=7d",
                      "since=7d&device=0"]:
            time_query(daemon, query)
        pid = daemon.process.pid
        time.sleep(10)  # until the answers' memory has been given back
        before = read_use(pid)
        time.sleep(IDLE_SECONDS)
        seconds, written = (new - old for new, old in zip(read_use(pid), before))
        print(f"  the daemon's own process at idle: {100 * seconds / IDLE_SECONDS:.2f}% of a core, "
              f"{math.ceil(written / IDLE_SECONDS / 1e3)} kB/s written, "
              f"{status_number(pid, 'VmRSS')} kB resident (peak {status_number(pid, 'VmHWM')})")


if __name__ == "__main__":
    for cards in sys.argv[1:] or [8, 80]:
        measure(int(cards))
