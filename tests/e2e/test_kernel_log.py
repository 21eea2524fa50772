"""The kernel's log as a source of Xids. tests/unit/test_sensors.c has the formats of its lines."""
import os

from fake_sensors import SensorTest, sound_card, uuid_line, xid_line
from machine import eventually
from verdicts import HealthTest, in_slot, slot, summary

ASKS_FOR_RESET = ("NVRM: Xid (PCI:0000:01:00): 154, GPU recovery action changed from 0x0 (None) "
                  "to 0x1 (GPU Reset Required)")


class KernelLog(SensorTest):
    def wait_for_counts(self, daemon, counts):
        return self.reading(daemon, lambda entry: entry["xid_errors_total"] == counts)

    def pause(self, daemon, seconds):
        self.assertEqual(daemon.request("POST", "/sensors/pause", {"seconds": seconds}).status, 200)

    def test_xids_since_boot_are_there_from_the_first_answer(self):
        self.add_nvml(sound_card(1), sound_card(2))
        self.log_kernel(xid_line(1, 31), *["usb 1-1: new device" * 5] * 9000, xid_line(1, 13),
                        xid_line(2, 43), xid_line(1, 31))
        self.log_kernel(xid_line(1, 79), facility=1)
        daemon = self.watch()
        self.assertEqual([(entry["xid_errors_total"], entry["xid_last_code"])
                          for entry in daemon.get("/sensors")["sensors"]],
                         [({"13": 1, "31": 2}, 31), ({"43": 1}, 43)])
        self.assertEqual(daemon.metrics()['clvitals_source_success{source="kernel_log"}'], 1)

    def test_an_xid_that_both_give_counts_once_whichever_is_first(self):
        fake = self.add_nvml(sound_card(1))
        self.log_kernel(xid_line(1, 13))  # from before the start, so NVML never gives it
        daemon = self.watch()
        self.wait_for_counts(daemon, {"13": 1})
        fake.set(xids=[[0, 13]])
        self.wait_for_counts(daemon, {"13": 2})
        self.log_kernel(xid_line(1, 13), xid_line(1, 31))
        self.wait_for_counts(daemon, {"13": 2, "31": 1})
        fake.set(xids=[[0, 13], [0, 31], [0, 43]])
        self.wait_for_counts(daemon, {"13": 2, "31": 1, "43": 1})

    def test_it_is_read_in_a_pause_and_not_again_by_a_new_sampler(self):
        self.add_nvml(sound_card(1))
        self.log_kernel(xid_line(1, 13))
        daemon = self.watch()
        self.wait_for_counts(daemon, {"13": 1})
        self.pause(daemon, 600)
        self.log_kernel(xid_line(1, 31))
        self.assertHas(self.wait_for_counts(daemon, {"13": 1, "31": 1}), state="paused")
        self.pause(daemon, 0)
        self.assertHas(self.reading(daemon, lambda entry: entry["up"]),
                       xid_errors_total={"13": 1, "31": 1})

    def test_a_fifo_of_dmesg_lines_that_come_in_pieces(self):
        self.add_nvml(sound_card(1))
        self.kernel_log.unlink()
        os.mkfifo(self.kernel_log)
        daemon = self.watch()
        self.reading(daemon)
        line = f"[   12.500000] {xid_line(1, 13)}\n"
        self.kernel_log.write_text(line + line[:30])
        self.wait_for_counts(daemon, {"13": 1})
        self.kernel_log.write_text(line[30:])
        self.wait_for_counts(daemon, {"13": 2})

    def test_a_log_that_cannot_be_read_is_a_problem_until_it_can(self):
        self.kernel_log.unlink()
        self.assertNotIn("kernel_log_unreadable", self.watch().problems())  # there is no card
        self.add_nvml(sound_card(1))
        daemon = self.watch()
        problem = daemon.problems()["kernel_log_unreadable"]
        self.assertIn("No such file", problem["message"])
        self.assertIn("sensors.kernel_log", problem["hint"])
        self.assertNotIn(daemon.health()["status"], ("faulty", "degraded"))
        self.assertEqual(daemon.metrics()['clvitals_source_success{source="kernel_log"}'], 0)
        self.kernel_log.touch()
        eventually(lambda: "kernel_log_unreadable" not in daemon.problems())

    def test_a_masked_log_is_a_problem_and_one_that_is_off_is_not(self):
        self.add_nvml(sound_card(1))
        self.kernel_log = "/dev/null"
        self.assertIn("kernel_log_unreadable", self.watch().problems())
        self.kernel_log = ""
        self.assertNotIn("kernel_log_unreadable", self.watch().problems())


class Backlog(HealthTest):
    """What happened since the machine started, while no clvitals was running."""

    def faults(self, daemon):
        return {device: words for device, words in summary(daemon.health()).items()
                if words.startswith("faulty")}

    def start_with(self, *cards):
        self.add_nvml(*cards)
        daemon = self.watch()
        self.reading(daemon, position=len(cards) - 1)
        eventually(lambda: daemon.get("/events?kind=xid")["events"])
        return daemon

    def test_an_xid_follows_its_card_and_spares_the_next_one_in_the_slot(self):
        self.log_kernel(uuid_line(1, sound_card(3)), xid_line(1, 62),
                        uuid_line(2, sound_card(4)), xid_line(2, 48))
        daemon = self.start_with(sound_card(1), sound_card(2), sound_card(3))
        self.assertEqual(self.faults(daemon), {slot(3): "faulty hardware_xid:reset"})
        self.assertEqual({event["code"]: event["serial"]
                          for event in daemon.get("/events?kind=xid")["events"]},
                         {"62": "S3", "48": None})
        self.assertEqual([entry["xid_errors_total"]
                          for entry in daemon.get("/sensors")["sensors"][:2]], [None, None])

    def test_the_next_card_in_the_slot_answers_for_its_own_xids(self):
        self.log_kernel(uuid_line(1, sound_card(4)), xid_line(1, 62), xid_line(1, 48),
                        uuid_line(1, sound_card(5)), xid_line(1, 62))
        daemon = self.start_with(in_slot(sound_card(5), 1))
        self.assertEqual(self.faults(daemon), {slot(1): "faulty hardware_xid:reset"})
        self.assertHas(self.reading(daemon), xid_errors_total={"62": 1})

    def test_a_reset_that_the_driver_asked_for_has_cured_what_came_before_it(self):
        self.log_kernel(uuid_line(1, sound_card(1)), xid_line(1, 119), ASKS_FOR_RESET,
                        xid_line(1, 119))
        daemon = self.start_with(sound_card(1, FieldValues={230: 0}))
        self.assertEqual(self.faults(daemon), {})
        self.assertEqual([event["kind"] for event in daemon.get("/events")["events"]
                          if event["code"] == "hardware_xid"], ["cleared", "raised"])

    def assertStillFaulty(self, action, fields, *later_lines):
        self.log_kernel(xid_line(1, 119), *later_lines)
        daemon = self.start_with(sound_card(1, FieldValues=fields))
        self.assertIn(f"hardware_xid:{action}", self.faults(daemon)[slot(1)])

    def test_no_reset_is_assumed_if_the_driver_never_asked_for_one(self):
        self.log_kernel(uuid_line(1, sound_card(1)))
        self.assertStillFaulty("reset", {230: 0})

    def test_no_reset_is_assumed_if_the_request_cannot_be_read(self):
        self.log_kernel(uuid_line(1, sound_card(1)))
        self.assertStillFaulty("reset", {}, ASKS_FOR_RESET)

    def test_an_xid_that_came_back_after_the_reset_is_a_relapse(self):
        self.log_kernel(uuid_line(1, sound_card(1)))
        self.assertStillFaulty("reboot", {230: 0}, ASKS_FOR_RESET, uuid_line(1, sound_card(1)),
                               xid_line(1, 119))

    def test_a_reset_does_not_cure_an_xid_that_needs_more(self):
        self.log_kernel(uuid_line(1, sound_card(1)))
        self.assertStillFaulty("inspect", {230: 0}, ASKS_FOR_RESET, xid_line(1, 54))

    def test_a_new_request_is_not_taken_as_met_by_an_older_reading(self):
        self.log_kernel(xid_line(1, 13))
        daemon = self.start_with(sound_card(1, FieldValues={230: 0}))
        self.log_kernel(uuid_line(1, sound_card(1)), xid_line(1, 119), ASKS_FOR_RESET)
        eventually(lambda: len(daemon.get("/events?kind=xid")["events"]) == 3)
        self.assertEqual(self.faults(daemon), {slot(1): "faulty hardware_xid:reset"})
