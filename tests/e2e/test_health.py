"""Verdicts, through the daemon and through `clvitals check`, on fake cards of an exact speed."""
import json
import os
import time

from fake_opencl import GPU, device, driver, paced_gpus
from fake_sensors import sound_card
from machine import POCL, eventually
from verdicts import BUSY, SPOIL, HealthTest, reasons, slot

HOT = {"CurrentClocksThrottleReasons": 0x20, "ClockInfo": [1200, 1200, 2619, 1200]}


class Check(HealthTest):
    def test_a_busy_card_is_not_known(self):
        self.add_cards()
        self.add_pocl()
        self.nvml.set(cards=[sound_card(1, **BUSY)])
        busy = self.clvitals("check")
        self.assertEqual(busy.returncode, 2)
        self.assertRegex(busy.stdout, f"^unknown: {GPU}: device_busy.*1 other process.*\n$")

    def test_no_device_is_not_known_and_the_cpu_never_stands_in_for_a_gpu(self):
        self.assertIn("no device", self.check(2, "unknown")["reason"])
        self.add_pocl()
        broken = self.add_driver(driver(device(bus=1), abort="clGetDeviceIDs"))
        self.assertIn("signal 6", self.check(2, "unknown")["reason"])
        broken.set(abort=None, devices=[])
        self.add_nvml(sound_card(1))
        self.assertIn(f"{GPU} has no OpenCL driver", self.check(2, "unknown")["reason"])

    def test_a_card_with_no_driver_is_judged_on_its_readings_and_not_counted(self):
        self.add_driver(paced_gpus())
        nvml = self.add_nvml(sound_card(1), sound_card(2))
        self.assertIn("pci-0000-02-00-0 has no OpenCL driver, and is healthy",
                      self.check(0, "healthy", "--set=health.expected_gpus=1")["reason"])
        nvml.set(cards=[sound_card(1, **BUSY), sound_card(2, RemappedRows=[0, 1, 0, 1])])
        self.assertEqual(set(reasons(self.check(1, "faulty", "--set=health.expected_gpus=2"))),
                         {(None, "missing_gpus"), ("pci-0000-02-00-0", "remap_failed")})

    def test_a_flipped_bit_is_faulty_until_it_is_cleared(self):
        self.add_cards()
        self.icd.set(spoil=SPOIL)
        self.assertIn("mem_copy", reasons(self.check(1, "faulty"))[GPU, "wrong_result"])
        daemon = self.watch()
        self.await_reasons(daemon, "faulty", (GPU, "wrong_result"))
        self.assertEqual(self.clvitals("clear").returncode, 2)
        self.assertEqual(self.clvitals("clear", "--device=gpu").stdout, "1 reason removed\n")
        self.await_reasons(daemon, "healthy")

    def test_a_link_at_its_first_generation_with_no_history(self):
        self.add_cards()
        self.nvml.set(cards=[sound_card(1, CurrPcieLinkGeneration=1)])
        self.assertEqual(reasons(self.check(0, "degraded")),
                         {(GPU, "link_slow"): "the PCIe link ran at Gen1 of Gen5 under load"})

    def test_a_hardware_xid_is_faulty_and_an_applications_is_not(self):
        self.add_cards()
        self.nvml.set(cards=[sound_card(1, FieldValues={230: 0}, **BUSY)],
                      xids=[[0, code] for code in (13, 31, 43, 45, 68, 92, 109, 48)])
        self.assertEqual(reasons(self.check(1, "faulty")),
                         {(GPU, "hardware_xid"): "Xid 48: a double-bit memory error"})

    def test_a_check_that_breaks_twice_running_is_faulty_until_one_passes(self):
        self.add_cards()
        self.icd.set(abort="clCreateContext")
        self.check(2, "unknown")
        self.icd.set(hang="clCreateContext")
        verdict = self.check(1, "faulty", "--set=bench.stall_timeout=1s")
        self.assertEqual(list(reasons(verdict)), [(GPU, "check_failed")])
        first, *rest = [result["status"] for result in verdict["job"]["results"]]
        self.assertEqual((first, set(rest)), ("timed_out", {"interrupted"}))
        self.icd.set()
        self.check(0, "healthy")

    def test_a_cpu_that_times_out_is_never_faulty(self):
        self.add_driver(driver(device("cpu"), hang="clCreateContext"))
        for _ in range(2):
            self.check(2, "unknown", "--set=bench.stall_timeout=0.5s")

    def test_a_user_who_cannot_write_the_systems_history_still_goes_by_it(self):
        self.add_cards()
        daemon = self.watch()
        self.assertStatus(daemon.finish(daemon.submit("fp32"))["results"][0], "ok")
        self.nvml.set(xids=[[0, 79]])
        self.await_reasons(daemon, "faulty", (GPU, "hardware_xid"))
        daemon.stop()
        self.nvml.set()
        self.icd.set(slowness=[2])
        files = [self.history.parent, *self.history.parent.glob("history.db*")]
        for path in files:
            path.chmod(0o555 if path.is_dir() else 0o444)
        self.addCleanup(self.history.parent.chmod, 0o755)
        if os.geteuid() == 0:
            self.launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        self.state_options = [f"--set=history.system_dir={self.history.parent}"]
        self.env["XDG_STATE_HOME"] = str(self.dir / "home")
        expected = {(GPU, "hardware_xid"), (GPU, "below_baseline")}
        self.assertEqual(self.clvitals("bench", "fp32").returncode, 0)
        self.nvml.set(cards=[sound_card(1, **BUSY)])
        self.assertEqual(set(reasons(self.check(1, "faulty"))), expected)
        self.assertEqual(len(list(self.dir.glob("home/clvitals/history-*.db"))), 1)
        self.assertEqual(self.clvitals("clear", "--device=all").returncode, 1)
        self.history.chmod(0o644)
        self.history.write_text("damaged " * 100)
        self.assertIn((GPU, "hardware_xid"), reasons(self.check(1, "faulty", "--device=" + GPU)))
        self.history.parent.chmod(0o755)
        self.history.with_suffix(".faults").unlink()
        self.assertIn("damaged", self.check(2, "unknown")["reason"])


class Daemon(HealthTest):
    def test_unknown_until_a_run_is_verified_and_healthy_with_no_sensors(self):
        daemon = self.serve()
        self.assertEqual(daemon.health(), {"status": "unknown", "reasons": [], "devices": []})
        daemon.stop()
        self.add_pocl()
        daemon = self.serve()
        self.assertEqual(daemon.health()["status"], "unknown")
        daemon.bench("pi", n=1000)
        daemon.stop()
        daemon = self.serve()
        self.assertEqual(daemon.health()["status"], "healthy")
        self.assertEqual(daemon.metrics()[
            f'clvitals_device_health{{device="{POCL}",status="healthy"}}'], 1)

    def test_half_speed_names_the_throttling_or_the_new_driver(self):
        self.add_cards()
        daemon = self.watch()
        daemon.bench("fp32", seconds=0.3)
        self.icd.set(slowness=[2])
        self.nvml.set(cards=[sound_card(1, **HOT)])
        daemon.bench("fp32", seconds=0.3)
        cause, = daemon.health()["devices"][0]["reasons"]
        self.assertHas(cause, code="throttled", effects=[{
            "code": "below_baseline", "message": "fp32 seconds=0.3 is at 50% of its baseline: "
            "thermal throttling held the clock at 1,200 of 1,980 MHz"}])
        self.nvml.set()
        self.icd.set(**paced_gpus(driver_version="560.2"), slowness=[2])
        self.read_afresh(daemon)
        eventually(lambda: daemon.get(f"/devices/{GPU}")["driver_version"] == "560.2")
        daemon.bench("fp32", seconds=0.3)
        self.assertIn("the driver changed from 550.1 to 560.2",
                      self.await_reasons(daemon, "degraded", (GPU, "below_baseline")).popitem()[1])

    def test_one_slow_card_among_three_with_no_history(self):
        self.add_cards(3)
        self.icd.set(slowness=[1, 2, 1])
        daemon = self.watch()
        daemon.finish(daemon.submit("mem_copy", "gpus", seconds=0))
        found = self.await_reasons(daemon, "degraded", (slot(2), "below_siblings"))
        self.assertIn("at 50% of like cards", found[slot(2), "below_siblings"])

    def test_only_sound_runs_set_a_baseline_and_an_operator_can_reset_it(self):
        self.add_cards()
        self.icd.set(spoil=SPOIL)
        self.clvitals("bench", "mem_copy")
        self.icd.set()
        self.clvitals("bench", "mem_copy", "--force")
        self.nvml.set(cards=[sound_card(1, **HOT)])
        self.clvitals("bench", "mem_copy")
        self.nvml.set()
        daemon = self.watch()
        self.assertEqual(daemon.get("/baselines?workload=mem_copy"), {"baselines": []})
        daemon.request("DELETE", "/health/all")
        daemon.request("DELETE", "/baselines/all")

        def run():
            return daemon.finish(daemon.submit("mem_copy"))["results"][0]
        first = run()
        self.icd.set(slowness=[2])
        self.assertEqual((first["baseline"], run()["baseline"]), (None, first["value"]))
        self.await_reasons(daemon, "degraded", (GPU, "below_baseline"))
        self.assertAlmostEqual(daemon.metrics()[
            f'clvitals_benchmark_baseline_ratio{{device="{GPU}",workload="mem_copy"}}'], 0.5, 3)
        listed, = json.loads(self.clvitals("baselines", "--json").stdout)["baselines"]
        self.assertHas(listed, params={}, value=first["value"], driver_version="550.1")
        for query, removed in [("?workload=fp32", 0), ("?workload=MEM_COPY", 1)]:
            self.assertEqual(daemon.request("DELETE", f"/baselines/{GPU}{query}").json,
                             {"removed": removed})
        self.await_reasons(daemon, "healthy")
        run()
        self.assertEqual(self.clvitals("baselines", "--reset").stdout, "1 baseline removed\n")
        eventually(lambda: not daemon.get("/baselines")["baselines"])

    def test_a_pass_that_mostly_times_its_launch_is_never_slow(self):
        self.add_cards()
        daemon = self.watch()
        daemon.bench("mem_copy", n=1000)
        self.icd.set(slowness=[5])
        result = daemon.bench("mem_copy", n=1000)
        self.assertLess(result["value"], result["baseline"] / 4)
        self.assertEqual(daemon.health()["status"], "healthy")

    def test_with_no_history_a_lone_card_is_held_to_its_ceiling(self):
        self.add_cards(nv_major=9, nv_minor=0, clock=800, extensions=(
            "cl_khr_pci_bus_info cl_nv_device_attribute_query"))
        self.nvml.set(cards=[sound_card(1, MaxClockInfo=[800, 800, 2619, 800])])
        daemon = self.watch()
        self.icd.set(slowness=[2])
        result = daemon.bench("fp32", variant=None)
        self.assertEqual(result["ceiling"], 128 * 2 * 800e6)
        found = self.await_reasons(daemon, "degraded", (GPU, "below_ceiling"))
        self.assertIn("at 47% of what its clocks", found[GPU, "below_ceiling"])
        self.icd.set()
        daemon.bench("fp32")
        self.await_reasons(daemon, "healthy")

    def test_the_schedule_checks_only_cards_that_are_seen_to_be_idle(self):
        self.add_driver(paced_gpus(3))
        self.add_nvml(sound_card(1), sound_card(2, **BUSY))
        unscheduled = self.watch()
        time.sleep(0.5)
        self.assertEqual(unscheduled.get("/jobs")["jobs"], [])
        unscheduled.stop()
        daemon = self.watch("bench.schedule=2s")
        later, earlier = eventually(
            lambda: len(jobs := daemon.get("/jobs?state=done")["jobs"]) > 1 and jobs[-2:], 90)
        self.assertHas(later, origin="schedule", workload="check")
        self.assertGreater(later["created_at"][:19], earlier["finished_at"][:19])
        self.assertEqual({result["device"] for job in daemon.get("/jobs")["jobs"]
                          for result in job["results"]}, {GPU})
        self.assertIn(f'clvitals_device_check_timestamp_seconds{{device="{GPU}"}}',
                      daemon.metrics())
