"""Times every route and command with 1, 8 and 80 fake cards, each with a full history of figures,
and how long the largest job holds up the loop. Usage: sweep.py [COUNT...]"""
import contextlib
import http.client
import json
import sqlite3
import statistics
import sys
import time

from rig import Prober, Rig, paced_gpus, sound_card, status_number

CARD = "pci-0000-01-00-0"


def copy_records(path, workloads):
    """Gives every card a baseline and a score for every workload, from the one real run."""
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        holders = [holder for holder, in database.execute("SELECT holder FROM cards")]
        for table in ("scores", "baselines"):
            real = database.execute(f"SELECT * FROM {table}").fetchone()[1:]
            database.executemany(
                f"INSERT OR REPLACE INTO {table} VALUES (?{', ?' * len(real)})",
                [(holder, *(value.replace("mem_copy", name) if isinstance(value, str) else value
                            for value in real)) for holder in holders for name in workloads])


def time_routes(daemon, row):
    connection = http.client.HTTPConnection(daemon.host, daemon.port)

    def timed(method, path, body=None):
        start = time.perf_counter()
        connection.request(method, path, body and json.dumps(body).encode())
        reply = connection.getresponse()
        text = reply.read()
        assert reply.status < 300, text
        return 1e3 * (time.perf_counter() - start), text

    def again(name, method, path, body=None):
        times = []
        for _ in range(9):
            timed("POST", "/sensors/pause", {"seconds": 0})  # so that no kept page is current
            times.append(timed(method, path, body)[0])
        row[name] = statistics.median(times)

    quick = {"workload": "pi", "params": {"n": 1000, "seconds": 0}}
    again("POST /bench?wait, a tiny job", "POST", "/bench?wait=60", quick)
    for name, body in [("small", quick), ("large", {"workload": "acceptance", "device": "all"})]:
        row[f"POST /bench, {name}"], text = timed("POST", "/bench", body)
        path = f"/jobs/{json.loads(text)['id']}"
        if name == "large":
            row["DELETE /jobs/{id}, large"] = timed("DELETE", path)[0]
        timed("GET", path + "?wait=60")
        again(f"GET /jobs/{{id}}, {name}", "GET", path)
    for path in ["/", "/openapi.json", "/healthz", "/workloads", "/platforms", "/devices",
                 f"/devices/{CARD}", "/sensors", "/sensors/history", "/metrics", "/health",
                 "/events", "/baselines", "/jobs", "/jobs?results=false",
                 f"/results?device={CARD}&workload=pi"]:
        again(f"GET {path.replace(CARD, '{id}')}", "GET", path)
    again("DELETE /health/all", "DELETE", "/health/all")


def time_commands(rig, row):
    for words in (["info"], ["info", "--json"], ["status"], ["baselines"],
                  ["clear", "--device=all"], ["bench", "pi", "n=1000", "seconds=0"],
                  ["check", "--device=gpu"]):
        start = time.perf_counter()
        assert rig.clvitals(*words).returncode == 0, words
        row["clvitals " + " ".join(words)] = 1e3 * (time.perf_counter() - start)


def sweep(count):
    row = {}
    with Rig() as rig:
        rig.add_driver(paced_gpus(count))
        rig.add_nvml(*(sound_card(bus + 1) for bus in range(count)))
        rig.clvitals("bench", "mem_copy")
        daemon = rig.serve()
        workloads = daemon.get("/workloads")["workloads"]
        daemon.stop()
        copy_records(rig.history, [entry["name"] for entry in workloads])
        start = time.perf_counter()
        daemon = rig.serve()
        daemon.get("/devices")
        row["from start to /devices"] = 1e3 * (time.perf_counter() - start)
        time.sleep(2)
        row["resident, MB"] = status_number(daemon.process.pid, "VmRSS") / 1e3
        with Prober(daemon, ["/healthz"]) as prober:
            time_routes(daemon, row)
        row["slowest /healthz meanwhile"] = prober.slowest_ms
        daemon.stop()
        rig.clvitals("baselines", "--reset", "mem_copy")
        time_commands(rig, row)
    return row


def main():
    counts = [int(word) for word in sys.argv[1:]] or [1, 8, 80]
    rows = [sweep(count) for count in counts]
    print(f"{'ms, with this many cards':48}", *(f"{count:8}" for count in counts))
    for name in rows[0]:
        print(f"{name:48}", *(f"{row[name]:8.1f}" for row in rows))


if __name__ == "__main__":
    main()
