"""Kills the daemon at random moments while it converts a large history, and while jobs come and go,
and checks the history after each.

Usage: kills.py [KILLS]. It takes a few minutes, so it is not among the tests.
"""
import contextlib
import http.client
import random
import shutil
import sqlite3
import sys
import threading
import time

from large_history import multiply
from rig import ROOT, Rig, one_gpu, sound_card
from sick_machine import SETTINGS, SickMachine, compare_replies, read_jobs, read_replies

MIGRATED_JOBS = 10000


def keep_busy(daemon, accepted, ended, results):
    """Notes every promise that the daemon makes: a 202, a result, and an ended job."""
    chance = random.Random()
    while True:
        try:
            reply = daemon.request("POST", "/bench", {
                "workload": chance.choice(["pi", "arith"]), "device": "all",
                "params": {"n": 1000, "seconds": 0}})
            assert reply.status == 202, reply.text
            job_id = reply.json["id"]
            accepted.add(job_id)
            job = reply.json
            while not job["finished_at"]:
                cancel = chance.random() < 0.02
                reply = daemon.request("DELETE" if cancel else "GET", f"/jobs/{job_id}")
                job = reply.json if reply.status == 200 else job
                results.update({(job_id, result["device"]): result for result in job["results"]})
                time.sleep(0.002)
            ended[job_id] = job
        except (OSError, http.client.HTTPException, ValueError):
            return


def read_format(history):
    """Read-only, so that recovering the log is left to the daemon."""
    with contextlib.closing(sqlite3.connect(f"file:{history}?mode=ro", uri=True)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database.execute("PRAGMA user_version").fetchone()[0]


class SickRig(Rig, SickMachine):
    pass


def kill_migrations(kills):
    """Each kill falls at a random moment of the time that a migration takes, or soon after."""
    with SickRig() as rig:
        rig.add_cards_as_last_seen()
        rig.load_history(ROOT / "tests/e2e/history-1.sql")
        multiply(rig.history, MIGRATED_JOBS, "1 + number % 16")
        old = rig.history.rename(rig.dir / "old.db")

        def start_afresh():
            shutil.rmtree(rig.history.parent)
            rig.history.parent.mkdir()
            shutil.copy(old, rig.history)
        start_afresh()
        daemon = rig.serve(*SETTINGS)
        start = time.monotonic()
        daemon.get("/jobs?limit=1")
        seconds = time.monotonic() - start
        expected = read_replies(daemon)
        daemon.stop()
        print(f"{len(expected['jobs'])} jobs in {old.stat().st_size / 1e6:.0f} MB are converted in "
              f"{seconds:.1f} s; the file then has {rig.history.stat().st_size / 1e6:.0f} MB")
        formats = []
        for turn in range(kills):
            if not formats or formats[-1] > 1:
                start_afresh()
            daemon = rig.serve(*SETTINGS)
            time.sleep(random.uniform(0, 1.3 * seconds))
            daemon.process.kill()
            daemon.process.wait()
            formats.append(read_format(rig.history))
            if formats[-1] > 1 or turn == kills - 1:
                daemon = rig.serve(*SETTINGS)
                assert not compare_replies(expected, read_replies(daemon)), "something is lost"
                daemon.stop()
    print(f"{kills} kills around a migration: {formats.count(1)} cut it off; nothing is lost")


def kill_work(kills):
    accepted, ended, results, readings = set(), {}, {}, set()
    with Rig() as rig:
        rig.add_pocl()
        rig.add_driver(one_gpu())
        rig.add_nvml(sound_card(1))
        for turn in range(kills + 1):
            daemon = rig.serve("history.max_jobs=1e6")
            if turn % 10 == 5 and turn < kills:  # in the middle of its start-up and recovery
                time.sleep(random.uniform(0, 0.01))
            else:
                jobs = {job["id"]: job for job in read_jobs(daemon)}
                assert accepted <= set(jobs), "an accepted job is lost"
                assert all(job["finished_at"] for job in jobs.values()), "a job was left open"
                assert all(jobs[job_id] == job for job_id, job in ended.items()), "a job changed"
                assert all(result in jobs[job_id]["results"]
                           for (job_id, _), result in results.items()), "a result changed"
                card, = daemon.get("/sensors/history?since=50min&step=1")["history"]
                times = {row[0] for row in card["rows"]}
                assert readings <= times, "a reading that was shown as stored is lost"
                readings = times
                clients = [threading.Thread(target=keep_busy,
                                            args=(daemon, accepted, ended, results))
                           for _ in range(3 if turn < kills else 0)]
                for client in clients:
                    client.start()
                time.sleep(random.uniform(0, 0.6))
                daemon.process.kill()
                for client in clients:
                    client.join()
            daemon.process.kill()
            daemon.process.wait()
            read_format(rig.history)
    cut = sum((job["error"] or {}).get("code") == "interrupted" for job in jobs.values())
    print(f"{kills} kills: {len(accepted)} accepted jobs all kept, {cut} of them cut off; "
          f"{len(results)} results and {len(readings)} readings that were seen are unchanged; "
          "the file is sound")


def main():
    kills = int(sys.argv[1]) if sys.argv[1:] else 200
    kill_migrations(kills // 5)
    kill_work(kills - kills // 5)


if __name__ == "__main__":
    main()
