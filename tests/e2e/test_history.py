"""The history on disk: what survives, who shares it, and what happens when the file is bad."""
import contextlib
import json
import resource
import sqlite3
import subprocess
import time

from fake_opencl import device, driver, one_gpu, paced_gpus
from fake_sensors import SensorTest, sound_card, write_tree, xid_line
from machine import POCL, ROOT, eventually

QUICK = {"workload": "pi", "params": {"n": 1000, "seconds": 0}}


class History(SensorTest):
    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.history, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    def test_pages_filters_and_retention_by_count(self):
        self.add_pocl()
        daemon = self.serve("history.max_jobs=5")
        ids = [daemon.finish(daemon.submit(name, n=64, seconds=0))["id"]
               for name in ["pi", "pi", "arith", "pi", "arith", "pi"]]
        eventually(lambda: daemon.request("GET", f"/jobs/{ids[0]}").status == 404)

        def listed(query):
            page = daemon.get(f"/jobs?{query}")
            return [ids.index(job["id"]) for job in page["jobs"]], page["next"]
        self.assertEqual(listed("limit=2"), ([5, 4], ids[4]))
        self.assertEqual(listed(f"limit=3&before={ids[4].upper()}"), ([3, 2, 1], None))
        self.assertEqual(listed(f"workload=ARITH&state=done&device={POCL.upper()}"), ([4, 2], None))
        self.assertEqual(listed("state=failed"), ([], None))
        self.assertEqual(daemon.get("/jobs?limit=1")["jobs"], [daemon.get(f"/jobs/{ids[5]}")])
        page = daemon.get(f"/results?device={POCL}&workload=pi&limit=2")
        self.assertEqual(([entry["job"] for entry in page["results"]], page["next"]),
                         ([ids[5], ids[3]], ids[3]))
        self.assertEqual(page["results"][0]["result"]["label"], "pi n=64 seconds=0")
        for query, word in [("jobs?device=x'--", "device"), (f"jobs?before={ids[0]}", "before"),
                            ("jobs?workload=%25", "workload"), ("results?workload=pi", "device")]:
            self.assertRefused(daemon.request("GET", f"/{query}"), 400, word)

    def test_retention_by_age_and_a_command_never_undercuts_the_daemons(self):
        self.add_pocl()
        daemon = self.serve("history.max_age=30d")
        ids = [daemon.finish(daemon.submit("pi", n=64, seconds=0))["id"] for _ in range(3)]
        daemon.stop()
        self.sql("UPDATE jobs SET created_ms = created_ms - 31 * 86400000 WHERE number = 1")
        self.clvitals("baselines", "--set=history.max_jobs=1", "--set=history.max_age=1s")
        self.assertEqual(self.sql("SELECT id FROM jobs ORDER BY number"), [(ids[1],), (ids[2],)])
        self.assertEqual(self.sql("SELECT job FROM runs UNION SELECT job FROM job_filters"),
                         [(2,), (3,)])

    def test_a_crash_fails_what_it_cut_off_and_keeps_what_had_ended(self):
        fake = self.add_driver(driver(device("cpu"), device("cpu")))
        daemon = self.serve()
        done = daemon.finish(daemon.submit("pi", n=1000, seconds=0))
        half = daemon.submit("pi", "all", n=1000, seconds=2)
        first, = eventually(lambda: daemon.get(f"/jobs/{half}")["results"])
        fake.set(hang="clFinish")
        queued = daemon.submit("check")
        daemon.process.kill()
        daemon.process.wait()
        daemon = self.serve()
        self.assertEqual(daemon.get(f"/jobs/{done['id']}"), done)
        jobs = daemon.get("/jobs?state=failed")["jobs"]
        self.assertEqual([(job["id"], job["error"]["code"]) for job in jobs],
                         [(queued, "interrupted"), (half, "interrupted")])
        self.assertEqual([result["status"] for result in jobs[0]["results"]], ["interrupted"] * 8)
        self.assertEqual(jobs[1]["results"][0], first)
        self.assertStatus(jobs[1]["results"][1], "interrupted")
        self.assertTrue(jobs[1]["finished_at"])

    def test_a_commands_job_is_in_the_daemons_queue_and_ends_with_the_command(self):
        self.add_driver(driver(device()))
        daemon = self.serve()
        command = subprocess.Popen(self.command("bench", "pi", "n=1000", "seconds=60", "--force"),
                                   env=self.env, stdout=subprocess.DEVNULL,
                                   stderr=subprocess.DEVNULL)
        self.addCleanup(command.kill)
        job, = eventually(lambda: daemon.get("/jobs?state=running")["jobs"])
        self.assertEqual(job["origin"], "command")
        behind = daemon.submit("pi", n=1000, seconds=0)
        self.assertEqual(daemon.get(f"/jobs/{behind}?wait=0.3")["state"], "queued")
        command.kill()
        command.wait()
        self.assertStatus(daemon.finish(job["id"])["results"][0], "interrupted")
        self.assertStatus(daemon.finish(behind)["results"][0], "ok")

    def test_a_bad_file_is_a_problem_and_is_left_as_it_is(self):
        self.add_driver(one_gpu())
        self.add_nvml(sound_card(1))
        self.clvitals("bench", "pi", "n=1000")
        sound = self.history.read_bytes()
        self.sql("PRAGMA user_version = 99")
        newer = self.history.read_bytes()
        self.history.unlink()
        self.sql("CREATE TABLE photos (name)")
        for content, code in [(b"not a database\n" * 500, "history_damaged"),
                              (sound[:8192] + b"\xff" * 4096 + sound[12288:], "history_damaged"),
                              (self.history.read_bytes(), "history_damaged"),
                              (newer, "history_too_new")]:
            self.history.write_bytes(content)
            daemon = self.serve()
            self.assertIn(str(self.history), daemon.problems()[code]["message"])
            self.assertTrue(self.reading(daemon)["up"])
            self.assertEqual(daemon.metrics()["clvitals_history_up"], 0)
            self.assertEqual(daemon.health()["status"], "unknown")
            self.assertRefused(daemon.request("POST", "/bench", QUICK), 503, "history.db")
            for path in ("/jobs", "/sensors/history?since=1h"):
                self.assertRefused(daemon.request("GET", path), 503, "history.db")
            self.assertTrue(daemon.get("/sensors/history")["history"][0]["rows"])
            self.assertEqual(daemon.children("engine"), [])
            bench = self.clvitals("bench", "pi", "n=1000")
            self.assertEqual((bench.returncode, "history.db" in bench.stderr), (0, True))
            daemon.stop()
            self.assertEqual(self.history.read_bytes(), content)
        daemon = self.serve()
        self.assertIn("history_too_new", daemon.problems())
        self.history.rename(self.dir / "kept.db")
        eventually(lambda: not daemon.problems())
        self.assertStatus(daemon.bench("pi", n=1000), "ok")

    def test_a_full_disk_refuses_jobs_hides_no_fault_and_loses_nothing(self):
        self.add_driver(one_gpu())
        nvml = self.add_nvml(sound_card(1))
        daemon = self.watch()
        accepted = daemon.submit("pi", n=1000, seconds=2)
        eventually(lambda: daemon.children("engine"))  # so that it does not inherit the limit
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
        self.assertRefused(daemon.request("POST", "/bench", QUICK), 503, "not accepted")
        job = daemon.finish(accepted)
        self.assertEqual((job["state"], daemon.get("/jobs")["jobs"]), ("done", [job]))
        self.assertIn("history_unwritable", daemon.problems())
        nvml.set(xids=[[0, 48]])
        eventually(lambda: daemon.health()["status"] == "faulty")
        nvml.set()
        check = self.clvitals("check", "--device=nothing", "--json")
        self.assertNotEqual(check.returncode, 0)
        self.assertIn("history_unwritable", json.loads(check.stdout)["reason"])
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        eventually(lambda: not daemon.problems())
        daemon.process.kill()
        daemon = self.serve()
        self.assertEqual(daemon.get("/jobs")["jobs"], [job])
        self.assertEqual(daemon.health()["status"], "faulty")

    def test_a_writer_that_holds_the_file_holds_up_the_202_and_no_scrape(self):
        self.add_pocl()
        daemon = self.serve()
        daemon.get("/jobs")
        with contextlib.closing(sqlite3.connect(self.history, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            post = subprocess.Popen(["curl", "-s", f"{daemon.host}:{daemon.port}/bench", "-d",
                                     json.dumps(QUICK)], stdout=subprocess.PIPE)
            eventually(lambda: daemon.metrics().get("clvitals_queue_length"))
            self.assertRaises(subprocess.TimeoutExpired, post.wait, 0.5)
            self.assertEqual(daemon.children("engine"), [])
        self.assertEqual(self.sql("SELECT 1 FROM jobs WHERE id = '%s'"
                                  % json.loads(post.communicate()[0])["id"]), [(1,)])

    def test_a_command_gives_up_on_a_file_that_stays_locked(self):
        self.add_driver(one_gpu())
        self.clvitals("baselines")
        with contextlib.closing(sqlite3.connect(self.history, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            bench = self.clvitals("bench", "pi", "n=1000")
        self.assertEqual((bench.returncode, "database is locked" in bench.stderr), (0, True))

    def test_a_clock_that_leaps_ahead_for_a_moment_ages_no_job(self):
        self.add_driver(paced_gpus())
        shift = self.dir / "days-ahead"
        self.env["FAKE_DAYS_AHEAD"] = str(shift)
        daemon = self.serve()
        job = daemon.finish(daemon.submit("pi", n=1000, seconds=0))
        shift.write_text("." * 400)
        its_time = daemon.get("/sensors/history")["time_seconds"]
        self.assertGreater(its_time, time.time() + 399 * 86400)
        time.sleep(2)  # jobs are looked over each second
        daemon.stop()
        self.clvitals("baselines")
        shift.unlink()
        self.assertEqual(self.serve().get("/jobs")["jobs"], [job])

    def test_a_fault_that_a_full_disk_kept_out_of_the_history_outlasts_a_crash(self):
        icd = self.add_driver(paced_gpus())
        self.add_nvml(sound_card(1))
        daemon = self.watch()
        daemon.get("/jobs")
        eventually(lambda: self.history.with_suffix(".faults").exists())
        with contextlib.closing(sqlite3.connect(self.history, isolation_level=None)) as other:
            other.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            other.execute("CREATE TABLE filling AS SELECT randomblob(3000000)")
        # The log is longer than this, so it cannot grow; the engine's own files can.
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (2000000, -1))
        check = self.clvitals("check")
        self.assertEqual((check.returncode, "history_unwritable" in check.stdout), (2, True))
        icd.set(spoil={"kernel": "stream_copy", "offset": 400, "flip": "1"})
        self.assertEqual(self.clvitals("bench", "mem_copy").returncode, 1)
        self.assertIn("history_unwritable", daemon.problems())
        self.assertIn("raised wrong_result", daemon.output())
        daemon.process.kill()
        daemon.process.wait()
        self.assertEqual(self.sql("SELECT * FROM findings"), [])
        icd.set()
        daemon = self.watch()
        self.assertEqual(daemon.health()["devices"][0]["reasons"][0]["code"], "wrong_result")
        event, = eventually(lambda: daemon.get("/events?kind=raised")["events"])
        self.assertHas(event, code="wrong_result", serial="S1")

    def follow_manual(self, heading):
        """Runs the commands under a heading of the manual, but for the service manager's."""
        text = (ROOT / "docs/history.md").read_text().split(heading)[1]
        script = text.split("```sh\n")[1].split("```")[0]
        script = script.replace("/var/lib/clvitals", str(self.history.parent))
        script = script.replace("/var/backups", str(self.dir))
        subprocess.run(["sh", "-ec", "systemctl() { :; }\n" + script], check=True)

    def test_a_backup_is_restored_by_the_manual_and_later_faults_stay(self):
        self.add_driver(paced_gpus())
        nvml = self.add_nvml(sound_card(1))
        write_tree(self.dir / "proc", {"sys/kernel/random/boot_id": "first"})
        daemon = self.watch()
        kept = daemon.finish(daemon.submit("pi", n=1000, seconds=0))
        baselines = daemon.get("/baselines")
        self.follow_manual("### Backing up")
        daemon.bench("arith", n=1000)
        daemon.stop()

        # This restart of the machine comes before the faults, so it must not count as their cure.
        write_tree(self.dir / "proc", {"sys/kernel/random/boot_id": "second"})
        nvml.set(cards=[sound_card(1, TotalEnergyConsumption=[1000, 0])])
        daemon = self.watch()
        self.log_kernel(xid_line(1, 48), "nvidia-nvswitch0: SXid (PCI:0000:c1:00.0): 20034, Fatal, "
                        "Link 30 LTSSM Fault Up")
        eventually(lambda: len(daemon.get("/events?kind=raised")["events"]) == 2)
        daemon.process.kill()
        daemon.process.wait()
        self.assertGreater(self.history.with_suffix(".db-wal").stat().st_size, 0)
        self.history.write_text("damaged " * 1000)
        self.kernel_log.write_text("")
        self.follow_manual("### Restoring")
        daemon = self.watch()
        self.assertEqual(daemon.get("/jobs")["jobs"], [kept])
        self.assertEqual(daemon.get("/baselines"), baselines)
        health = daemon.health()
        self.assertEqual([reason["code"] for entry in [health, *health["devices"]]
                          for reason in entry["reasons"]], ["switch_error", "hardware_xid"])
        self.assertEqual((daemon.problems(), self.sql("PRAGMA integrity_check")), ({}, [("ok",)]))

    def test_a_storm_of_events_is_folded_and_pushes_out_only_its_own_kind(self):
        self.add_driver(one_gpu())
        self.add_nvml(sound_card(1))
        daemon = self.watch()
        added, = eventually(lambda: daemon.get("/events")["events"])
        self.sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)"
                 "INSERT INTO events (id, kind, count) SELECT i, 'xid', 0 FROM n")
        self.log_kernel(*[xid_line(1, 13, f"app{number}") for number in range(5000)])
        xids = "FROM events WHERE kind = 'xid'"
        eventually(lambda: self.sql(f"SELECT sum(count) {xids}") == [(5000,)])
        (stored, new), = self.sql(f"SELECT count(*), sum(count > 0) {xids}")
        self.assertEqual((stored, new <= 3), (10000, True))
        self.assertLess(daemon.output().count("Xid 13"), 6)
        self.assertEqual(daemon.get("/events?kind=card_added")["events"], [added])
