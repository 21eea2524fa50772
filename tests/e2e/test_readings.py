"""Readings on disk, and GET /sensors/history."""
import contextlib
import random
import sqlite3
import statistics
import time

from fake_opencl import GPU, paced_gpus
from fake_sensors import SensorTest, sound_card, xid_line
from machine import eventually
from stored_readings import fill_readings

SECOND_GPU = "pci-0000-02-00-0"
TEMPERATURE = 3  # its column
DAY = 86400


def temperatures(rows):
    return [row[TEMPERATURE] for row in rows]


class Readings(SensorTest):
    def start(self, count=1, *settings):
        self.nvml = self.add_nvml(*(sound_card(bus + 1) for bus in range(count)))
        daemon = self.watch(*settings)
        eventually(lambda: len(daemon.get("/events?kind=card_added")["events"]) == count)
        return daemon

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.history, isolation_level=None)) as database:
            return database.execute(statement).fetchall()

    def only_card(self, daemon, query):
        card, = daemon.get(f"/sensors/history?{query}")["history"]
        return card

    def await_temperature(self, daemon, degrees, query="step=1"):
        eventually(lambda: degrees in temperatures(self.only_card(daemon, query)["rows"]))

    def test_each_step_has_the_least_mean_and_greatest_and_outlasts_a_crash(self):
        daemon = self.start()
        for degrees in (41, 80, 50):
            self.nvml.set(cards=[sound_card(1, Temperature=[degrees], PowerUsage=None)])
            self.await_temperature(daemon, degrees)
        daemon.request("POST", "/sensors/pause", {"seconds": 60})
        samples = self.only_card(daemon, "step=1")
        self.assertEqual((samples["least"], samples["serial"]), (None, "S1"))
        daemon.process.kill()
        self.nvml.set(cards=[])
        daemon = self.serve()
        for step in (2, 10, 60, 300, 900, 3600):
            steps = {}
            for row in samples["rows"]:
                steps.setdefault(row[0] // step * step, []).append(row[TEMPERATURE])
            card = self.only_card(daemon, f"since=10min&step={step}")
            self.assertEqual([row[0] for row in card["rows"]], list(steps))
            for key, pick in [("least", min), ("rows", statistics.mean), ("greatest", max)]:
                for shown, each in zip(temperatures(card[key]), steps.values(), strict=True):
                    self.assertAlmostEqual(shown, pick(each), delta=0.01)
        self.assertIsNone(samples["rows"][-1][TEMPERATURE + 1])

    def test_the_step_fits_the_stretch_and_the_plain_request_stays_live(self):
        daemon = self.start(2)
        now = int(time.time())
        fill_readings(self.history, 7.5, lambda card, at: [0, 0, at // 3600 % 24 + card, *[0] * 4])
        for query, step, rows in [
                ("since=10min", 1, 600), ("since=1h", 10, 360), ("since=12h", 60, 720),
                ("since=2d", 300, 576), ("since=7d", 900, 672), ("since=1y", 900, 672),
                ("until=3d", 60, 60), ("since=3h&until=179min", 10, 6),
                ("since=3h&step=25", 30, 360), ("since=2d&step=1s", 60, 2880),
                ("since=9d&until=8d", 60, 0), (f"since={now + DAY}&step=1", 1, 0)]:
            page = daemon.get(f"/sensors/history?device=S2&{query}")
            card, = page["history"]
            self.assertEqual((page["step_seconds"], card["device"]), (step, SECOND_GPU), query)
            self.assertAlmostEqual(len(card["rows"]), rows, msg=query, delta=2 + 60 / step)
            old = [row for row in card["rows"] if row[0] + step < now - 900]
            self.assertEqual(temperatures(old), [row[0] // 3600 % 24 + 1 for row in old])
        for query in ("", "?since=0", f"?since={int(time.time())}", "?device=1,0"):
            page = daemon.get(f"/sensors/history{query}")
            self.assertEqual([card["device"] for card in page["history"]], [GPU, SECOND_GPU])
            self.assertEqual(page["step_seconds"], 2)
            self.assertLessEqual(set(temperatures(page["history"][0]["rows"])), {41})
        for query, word in [("device=x'--", "device"), ("device=", "device"), ("step=0", "step"),
                            ("since=1h&until=2h", "until"), ("event=1", "event"),
                            ("event=1&step=1", "alone"), ("until=soon", "until")]:
            self.assertRefused(daemon.request("GET", f"/sensors/history?{query}"), 400, word)

    def test_values_of_any_size_keep_four_digits(self):
        daemon = self.start()
        chance = random.Random(1)
        values = [0, 1, -1, 0.5, 9.9996, 9999.6, 1000, 0.0001, 1e15, 1e300, -1e-300, *(
            chance.uniform(-1, 1) * 10 ** chance.randint(-6, 17) for _ in range(389))]
        fill_readings(self.history, 0.01, lambda card, at: [values[at % 400]] * 7)
        rows = self.only_card(daemon, "since=13min&until=5min&step=1")["rows"]
        self.assertEqual({row[0] % 400: row[1] for row in rows},
                         {place: float(f"{value:.4g}") for place, value in enumerate(values)})

    def test_too_many_rows_are_refused(self):
        reply = self.start(3).request("GET", "/sensors/history?since=7d&step=1min")
        self.assertRefused(reply, 400, "30000 rows")

    def test_the_minutes_around_a_fault_stay_with_its_event_and_its_pulled_card(self):
        daemon = self.start()
        fill_readings(self.history, 0.01, lambda card, at: [0, 0, 70, *[0] * 4])
        self.log_kernel(xid_line(1, 48))
        event, = eventually(lambda: daemon.get("/events?kind=raised")["events"])
        self.nvml.set(cards=[sound_card(1, Temperature=[99])])
        self.await_temperature(daemon, 99, f"event={event['id']}")
        daemon.stop()
        self.sql("DELETE FROM readings WHERE step_s < 60")
        self.nvml.set(cards=[sound_card(1, UUID=sound_card(9)["UUID"], Serial="S9")])
        daemon = self.watch()
        card = self.only_card(daemon, f"event={event['id']}")
        self.assertHas(card, device=GPU, serial="S1", present=False, least=None)
        self.assertGreaterEqual(temperatures(card["rows"]).count(70), 280)
        self.assertEqual(card["rows"][-1][TEMPERATURE], 99)
        self.assertEqual([(card["serial"], card["present"]) for card in daemon.get(
            "/sensors/history?since=6h")["history"]], [("S9", True), ("S1", False)])
        self.assertEqual(self.only_card(daemon, "device=s1&since=6h")["rows"][0][TEMPERATURE], 70)
        self.assertEqual(self.only_card(daemon, f"device={GPU}&since=6h")["serial"], "S9")
        for selector, serials in [("S1", {"S1"}), ("0", {"S9"}), ("S1,S9", {"S1", "S9"})]:
            events = daemon.get(f"/events?device={selector}")["events"]
            self.assertEqual({event["serial"] for event in events}, serials)

    def test_a_reason_that_keeps_coming_back_keeps_only_its_latest_readings(self):
        daemon = self.start()
        self.await_temperature(daemon, 41)
        for count, code in enumerate([48] * 7, 1):
            self.log_kernel(xid_line(1, code, f"app{count}"))
            eventually(lambda: len(daemon.get("/events?kind=raised")["events"]) == count)
            daemon.request("DELETE", f"/health/{GPU}")
        raised = self.sql("SELECT number FROM events WHERE kind = 'raised'")
        self.assertEqual(self.sql("SELECT DISTINCT event FROM fault_readings"), raised[-5:])

    def test_old_rows_go_faster_than_new_ones_come_and_a_leap_of_the_clock_takes_few(self):
        self.add_driver(paced_gpus())
        shift = self.dir / "days-ahead"
        self.env["FAKE_DAYS_AHEAD"] = str(shift)
        daemon = self.start(1, "history.readings_age=1d")
        fill_readings(self.history, 1.1)
        counts = "SELECT step_s, count(*) FROM readings GROUP BY step_s"
        before = dict(self.sql(counts))
        shift.write_text("." * 400)
        self.nvml.set(cards=[sound_card(1, Temperature=[55])])
        self.await_temperature(daemon, 55)
        shift.unlink()
        self.nvml.set(cards=[sound_card(1, Temperature=[56])])
        self.await_temperature(daemon, 56)
        for step, count in self.sql(counts):
            self.assertIn(before[step] - count, range(1, 60), step)
