"""Times start-up and pages of /jobs with 100 and with 100,000 stored jobs.

One real job of each kind is run, and then copied in SQL: mostly checks, some peak suites, and one
failed job at the very start for filters to find.
"""
import contextlib
import http.client
import sqlite3
import statistics
import time

from rig import Rig, paced_gpus, sound_card, status_number

SETTING = "history.max_jobs=1e6"


def multiply(path, total, source):
    """Adds jobs up to a total, in any format. Each is a copy of the job whose number the SQL
    expression `source` gives."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(f"""
            CREATE TEMP TABLE copies AS WITH RECURSIVE n(number) AS (
                SELECT max(number) + 1 FROM jobs UNION ALL SELECT number + 1 FROM n
                WHERE number < {total})
              SELECT number AS copy, {source} AS source, printf('%011x-000000', number) AS copy_id
              FROM n""")
        new = {"number": "copy", "job": "copy", "id": "copy_id",
               "head": "json_set(head, '$.id', copy_id)"}
        for table in ("jobs", "runs", "job_filters", "results", "listings"):
            columns = [new.get(name, name) for name, in
                       database.execute("SELECT name FROM pragma_table_info(?)", [table])]
            if columns:
                database.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM copies"
                                 f" CROSS JOIN {table} ON {'number' if table == 'jobs' else 'job'}"
                                 " = source")
        database.commit()


def time_page(daemon, path):
    connection = http.client.HTTPConnection(daemon.host, daemon.port)
    times = []
    for _ in range(200):
        start = time.perf_counter()
        connection.request("GET", path)
        reply = connection.getresponse()
        size = len(reply.read())
        times.append(1e3 * (time.perf_counter() - start))
        assert reply.status == 200
    print(f"  {path:62} {size / 1e3:6.0f} kB  first {times[0]:.2f} ms, "
          f"median {statistics.median(times):.2f}, p99 {sorted(times)[-2]:.2f}")


def main():
    with Rig() as rig:
        icd = rig.add_driver(paced_gpus())
        rig.add_nvml(sound_card(1))
        icd.set(abort="clCreateContext")
        rig.clvitals("bench", "pi")
        icd.set()
        rig.clvitals("bench", "check")
        rig.clvitals("bench", "peak")
        for total in (100, 100000):
            multiply(rig.history, total, "2 + (number % 10 = 0)")
            start = time.perf_counter()
            daemon = rig.serve(SETTING)
            daemon.get("/jobs?limit=1")
            print(f"{total} jobs, {rig.history.stat().st_size / 1e6:.0f} MB: the first page comes "
                  f"{time.perf_counter() - start:.3f} s after the start")
            card = "device=pci-0000-01-00-0"
            for path in ["/jobs", f"/jobs?before={total // 2:011x}-000000", "/jobs?workload=peak",
                         f"/jobs?{card}&workload=gemm&state=done", f"/jobs?{card}&workload=pi",
                         "/jobs?workload=gemm&state=failed", f"/results?{card}&workload=fp32"]:
                time_page(daemon, path)
            print(f"  resident: {status_number(daemon.process.pid, 'VmRSS')} kB")
            daemon.stop()


if __name__ == "__main__":
    main()
