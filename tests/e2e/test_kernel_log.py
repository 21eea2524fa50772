"""The kernel's log as a source of Xids. tests/unit/test_sensors.c has the formats of its lines."""
import os

from fake_sensors import SensorTest, sound_card, xid_line
from machine import eventually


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
