"""The cost of a scrape with 8 and with 80 fake NVIDIA cards. Run `make all fakes` first.

One client scrapes on loopback. "fresh" waits for new readings before each scrape, so that the page
is rendered anew, as it is for a real Prometheus; "kept" scrapes back to back.
"""
import http.client
import os
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
os.environ.setdefault("CLVITALS", str(ROOT / "build/clvitals"))
sys.path.insert(0, str(ROOT / "tests/e2e"))
from fake_sensors import SensorTest, nvidia_card  # noqa: E402


def scrape(daemon, count, pause):
    connection = http.client.HTTPConnection(daemon.host, daemon.port)
    times = []
    for _ in range(count):
        time.sleep(pause)
        start = time.perf_counter()
        connection.request("GET", "/metrics")
        size = len(connection.getresponse().read())
        times.append(time.perf_counter() - start)
    times.sort()
    return size, times[count // 2] * 1e3, times[count * 99 // 100] * 1e3


for cards in (8, 80):
    machine = SensorTest()
    machine.setUp()
    links = {"NvLinkState": [1] * 18, "FieldValues": {82: 47, 186: 72000, 161: 0, 162: 0, 163: 0}}
    machine.add_nvml(*(nvidia_card(bus + 1, **links) for bus in range(cards)))
    running = machine.serve("sensors.interval=50ms")
    running.get("/sensors")
    for label, count, pause in (("fresh", 300, 0.057), ("kept", 5000, 0)):
        size, median, p99 = scrape(running, count, pause)
        print(f"{cards:2} cards, {label:5}: {size:7} B, median {median:.2f} ms, p99 {p99:.2f} ms, "
              f"{median * 1e6 / size:.1f} ns a byte")
    machine.doCleanups()
