"""Histories that earlier releases wrote. tests/long/write_history.py has made the fixtures."""
import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

from fake_opencl import paced_gpus
from machine import eventually
from sick_machine import (HOPPER, SETTINGS, SLOW, SOUND, WRONG, SickMachine, cards,
                          compare_replies, read_replies, summarise_health)

HERE = Path(__file__).parent


class Migration(SickMachine):
    def open_fixture(self, version):
        """Returns a daemon on it, and the replies of the clvitals that wrote it."""
        self.load_history(HERE / f"history-{version}.sql")
        return self.watch(*SETTINGS), json.loads((HERE / f"history-{version}.json").read_text())

    def test_format_1_opens_with_every_job_result_baseline_and_fault(self):
        self.add_cards_as_last_seen()
        daemon, old = self.open_fixture(1)
        self.assertEqual(compare_replies(old, read_replies(daemon)), [])
        daemon.process.kill()
        daemon = self.watch(*SETTINGS)
        self.assertEqual(compare_replies(old, read_replies(daemon)), [])
        raised = {(event["device"], event["code"], event["time"], event["message"])
                  for event in daemon.get("/events?kind=raised")["events"]}
        held = {(entry.get("id"), reason["code"], reason["since"], reason["message"])
                for entry in [old["health"], *old["health"]["devices"]]
                for reason in entry["reasons"]}
        self.assertEqual((len(held), held - raised), (21, set()))

    def test_format_2_opens_whole_a_year_later_with_its_events_and_their_readings(self):
        self.add_cards_as_last_seen()
        (self.dir / "days-ahead").write_text("." * 365)
        self.env["FAKE_DAYS_AHEAD"] = str(self.dir / "days-ahead")
        daemon, old = self.open_fixture(2)
        self.assertEqual(compare_replies(old, read_replies(daemon)), [])
        with contextlib.closing(sqlite3.connect(":memory:")) as fixture:
            fixture.executescript((HERE / "history-2.sql").read_text())
            events = set(fixture.execute("SELECT id, kind, message FROM events"))
            kept = fixture.execute("SELECT id, time_s, power FROM fault_readings, events WHERE"
                                   " event = number AND code = 'check_failed'").fetchall()
        self.assertLessEqual(events, {(event["id"], event["kind"], event["message"])
                                      for event in daemon.get("/events?limit=200")["events"]})
        card, = daemon.get(f"/sensors/history?event={kept[0][0]}")["history"]
        self.assertEqual([(row[0], row[4]) for row in card["rows"]], [row[1:] for row in kept])

    def test_with_too_little_room_format_1_stays_as_it_is_and_its_faults_count(self):
        self.add_cards_as_last_seen()
        self.load_history(HERE / "history-1.sql")
        pages = shutil.disk_usage(self.dir).free // 4096
        with open(self.history, "r+b") as file:  # a hole as large as the free space
            file.truncate(pages * 4096)
            file.seek(28)
            file.write(pages.to_bytes(4, "big"))
        daemon = self.watch(*SETTINGS)
        problem = eventually(lambda: daemon.problems().get("history_unwritable"))
        self.assertRegex(problem["message"], r"needs \d+ MB of free space")
        self.assertIn("hardware_xid", summarise_health(daemon.health())[WRONG])
        self.assertRefused(daemon.request("GET", "/jobs"), 503, "free space")
        self.assertEqual(self.history.with_suffix(".db-wal").stat().st_size, 0)

    def test_faults_and_baselines_follow_cards_that_were_moved_during_the_upgrade(self):
        self.add_cards()
        first, second, *others = cards(6, {})
        self.nvml.set(cards=[{**second, "PciInfo_v3": first["PciInfo_v3"]},
                             {**first, "PciInfo_v3": second["PciInfo_v3"]}, *others])
        daemon, _ = self.open_fixture(1)
        shown = summarise_health(daemon.health())
        self.assertEqual(("hardware_xid" in shown[SOUND], "hardware_xid" in shown[WRONG]),
                         (True, False))
        self.assertIn((WRONG, "gemm"), [(entry["device"], entry["label"])
                                        for entry in daemon.get("/baselines")["baselines"]])

    def test_a_workload_with_a_new_version_starts_afresh_but_not_on_a_card_that_is_slow(self):
        self.add_cards()
        self.icd.set(**paced_gpus(6, **HOPPER), slowness=[4] * 6)
        daemon, _ = self.open_fixture(1)
        for card in (SOUND, SLOW):
            self.assertIsNone(daemon.finish(daemon.submit("gemm", card))["results"][0]["baseline"])
        listed = eventually(lambda: daemon.get("/baselines?workload=gemm")["baselines"])
        self.assertEqual([(entry["device"], entry["version"]) for entry in listed],
                         [(SOUND, 1), (SOUND, 2), (WRONG, 1), (SLOW, 1)])
