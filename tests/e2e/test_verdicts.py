"""From what drivers really give to the verdict, its events and its hints. The unit tests have the
tables of the rules."""
import http.client
import json
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import time

from fake_opencl import GPU, PACE, device, driver, one_gpu, paced_gpus
from fake_sensors import sound_card, write_tree, xid_line
from machine import POCL, eventually
from verdicts import BUSY, SPOIL, HealthTest, in_slot, reasons, slot, summary

LOADED = {"UtilizationRates": [95, 9]}
RADEON = {"gpu_busy_percent": 0, "hwmon/hwmon0/temp1_input": 45000}


class Readings(HealthTest):
    def test_what_nvml_says_of_each_card(self):
        cases = [
            ({}, "healthy"),
            ({"failing": 16}, "faulty reset_required:reset"),
            ({"failing": 999}, "faulty card_unreadable:reset"),
            ({"failing": 3}, "unknown"),
            ({"FieldValues": {230: 1}}, "faulty reset_required:reset"),
            ({"FieldValues": {230: 2}}, "faulty reset_required:reboot"),
            ({"TotalEccErrors": [0, 1, 0, 1]}, "faulty uncorrectable_ecc:reset"),
            ({"TotalEccErrors": [None] * 4, "RemappedRows": [None] * 4}, "healthy"),
            ({"RemappedRows": [0, 1, 0, 1]}, "faulty remap_failed:replace"),
            ({"RemappedRows": [0, 1, 1, 0]}, "degraded remap_pending:reset"),
            ({"RetiredPages": [60, 3]}, "faulty memory_worn_out:replace"),
            ({"SramEccErrorStatus": 1}, "faulty memory_worn_out:replace"),
            ({"UnrepairableMemoryFlag_v1": 1}, "faulty memory_worn_out:replace"),
            ({"ValidateInforom": 14}, "degraded inforom_corrupt:inspect"),
            ({"NvLinkState": [1, 1, 1, 1]}, "healthy"),
            ({"NvLinkState": [1, 0, 0, 1]}, "faulty nvlink_down:reset"),
            ({"NvLinkState": [0, 0, 0, 0]}, "healthy"),
            ({"GpuFabricInfoV": [3, 10, 0, 0]}, "faulty fabric_failed:reset"),
            ({"CurrentClocksThrottleReasons": 0x80}, "degraded throttled:inspect"),
            ({"CurrentClocksThrottleReasons": 0xc}, "healthy"),
            ({"CurrentClocksThrottleReasons": 4, "PowerUsage": 588000, "EnforcedPowerLimit": 35000,
              "ClockInfo": [210] * 4, "MaxClockInfo": [3105] * 4},
             "degraded power_cap_stuck:reboot"),
            ({"CurrentClocksThrottleReasons": 4, "PowerUsage": 72000, "EnforcedPowerLimit": 70000,
              "ClockInfo": [585] * 4, "MaxClockInfo": [1590] * 4, **LOADED}, "healthy"),
            ({"CurrPcieLinkWidth": 8, **LOADED}, "degraded link_narrowed:inspect"),
            ({"CurrPcieLinkWidth": 8, "Name": "T4", "VirtualizationMode": 1, **LOADED}, "healthy"),
            ({"CurrPcieLinkWidth": 1, "CurrPcieLinkGeneration": 1, "MaxPcieLinkGeneration": 1,
              **LOADED}, "healthy")]
        self.add_nvml(*(sound_card(bus, **change) for bus, (change, _) in enumerate(cases, 1)))
        daemon = self.watch()
        self.await_equal(lambda: summary(daemon.health()),
                         {slot(bus): verdict for bus, (_, verdict) in enumerate(cases, 1)})
        self.assertPromtoolClean(daemon)

    def test_what_sysfs_and_the_kernels_log_say_of_each_card(self):
        cases = [
            ({}, "healthy"),
            ({"ras/aca_umc": "ue: 7\nce: 0\nde: 0"}, "faulty uncorrectable_ecc:reset"),
            ({"ras/aca_umc": "ue: 0\nce: 0\nde: 1"}, "faulty uncorrectable_ecc:reset"),
            ({"ras/aca_umc": "ue: 0\nce: 9\nde: 0"}, "healthy"),
            ({"ras/gpu_vram_bad_pages": "0x01 : 0x00001000 : F"}, "faulty memory_worn_out:replace"),
            ({"ras/gpu_vram_bad_pages": "0x01 : 0x00001000 : P"}, "degraded remap_pending:reset"),
            (dict.fromkeys(RADEON, ""), "unknown"),
            ({"hwmon/hwmon0/temp1_input": 511000}, "faulty card_unreadable:reset"),
            ({"hwmon/hwmon0/temp1_crit": 45000}, "degraded throttled:inspect")]
        for bus, (files, _) in enumerate(cases, 1):
            self.add_pci(f"0000:{bus:02x}:00.0", "0x1002", "amdgpu", {**RADEON, **files})
        expected = {slot(bus): verdict for bus, (_, verdict) in enumerate(cases, 1)}
        for bus, module, lines, verdict in [
                (20, "amdgpu", ["amdgpu: GPU reset(2) succeeded!"] * 2, "healthy"),
                (21, "amdgpu", ["amdgpu: GPU reset(2) failed"], "faulty reset_failed:reboot"),
                (22, "xe", ["[drm] GT0: reset done"] * 3, "degraded repeated_errors:inspect")]:
            address = f"0000:{bus:02x}:00.0"
            self.add_pci(address, "0x8086" if module == "xe" else "0x1002", module,
                         {**RADEON, "tile0/gt0/freq0/act_freq": 0})
            self.log_kernel(*(f"{module} {address}: {line}" for line in lines))
            expected[slot(bus)] = verdict

        # A Vega 10 has two bridges of its own, with a chipset's vendor.
        bridge = self.dir / "sys/devices/root"
        for vendor, lanes in (("0x8086", 4), ("0x1022", 4), ("0x1022", 16)):
            bridge /= "below"
            write_tree(bridge, {"vendor": vendor, "current_link_width": lanes,
                                "max_link_width": 16})
        vega = self.add_pci("0000:1e:00.0", "0x1002", "amdgpu", {
            **RADEON, "gpu_busy_percent": 99, "current_link_width": 16, "max_link_width": 16})
        vega.rename(bridge / "gpu")
        vega.symlink_to(bridge / "gpu")
        expected[slot(30)] = "degraded link_narrowed:inspect"
        daemon = self.watch()
        self.await_equal(lambda: summary(daemon.health()), expected)

    def test_an_old_run_does_not_speak_for_a_card_whose_readings_have_stopped(self):
        self.add_cards()
        daemon = self.watch()
        self.assertStatus(daemon.bench("pi", n=1000), "ok")
        daemon.stop()
        self.nvml.set(errors={"Init": 9})
        self.assertEqual(summary(self.watch().health()), {GPU: "unknown"})


class Cards(HealthTest):
    def test_a_card_that_cannot_be_opened_at_the_start(self):
        self.add_cards()
        for failure in ({"unopenable": 999}, {"lost": True}):
            self.nvml.set(cards=[sound_card(1, **BUSY), sound_card(2, **failure)])
            self.assertEqual(list(reasons(self.check(1, "faulty"))), [(None, "card_lost")])

    def test_cards_that_vanish_while_the_daemon_is_down(self):
        self.add_cards(3)
        self.add_pocl()
        daemon = self.watch()
        self.await_reasons(daemon, "healthy")
        daemon.stop()
        shutil.rmtree(self.nvidia)
        (self.vendors / "fake.icd").unlink()
        self.add_pci("0000:02:00.0", "0x10de", "vfio-pci", {})
        lost = {(slot(1), "card_lost"), (slot(3), "card_lost")}
        verdict = self.check(1, "faulty")
        self.assertEqual((set(reasons(verdict)), verdict["job"]), (lost, None))
        self.check(1, "faulty", f"--device={slot(3)}")

        self.add_pci("0000:01:00.0", "0x1002", "amdgpu", RADEON)
        daemon = self.watch()
        self.await_reasons(daemon, "faulty", (slot(3), "card_lost"))
        self.assertRefused(daemon.request("DELETE", "/health/nothing"), 404, "nothing")
        self.assertEqual(daemon.request("DELETE", f"/health/{slot(3)}").json, {"removed": 1})
        self.await_reasons(daemon, "healthy")

    def test_another_card_in_a_faulty_cards_slot_has_no_past(self):
        self.add_cards()
        daemon = self.watch()
        daemon.bench("pi", n=1000)
        self.nvml.set(xids=[[0, 95]])
        self.await_reasons(daemon, "faulty", (GPU, "hardware_xid"))
        self.nvml.set(cards=[in_slot(sound_card(9), 1)])
        self.await_reasons(daemon, "healthy")
        self.assertEqual(daemon.get("/baselines"), {"baselines": []})
        self.nvml.set()
        self.await_reasons(daemon, "faulty", (GPU, "hardware_xid"))

        self.nvml.set(cards=[])
        shutil.rmtree(self.nvidia)
        self.add_pci("0000:01:00.0", "0x1002", "amdgpu", RADEON)
        self.await_reasons(daemon, "healthy")

    def test_a_card_that_moves_while_we_watch_leaves_no_lost_one_behind(self):
        self.add_cards()
        daemon = self.watch()
        self.log_kernel(xid_line(1, 48))
        self.await_reasons(daemon, "faulty", (GPU, "hardware_xid"))
        self.icd.set(devices=paced_gpus(2)["devices"][1:])
        self.nvml.set(cards=[in_slot(sound_card(1), 2)])
        eventually(lambda: [entry["id"] for entry in daemon.get("/devices")["devices"]
                            if entry["platform_id"]] == [slot(2)])
        self.await_equal(lambda: summary(daemon.health()), {slot(2): "faulty hardware_xid:reset"})

    def test_drivers_are_asked_again_until_they_list_and_when_they_may_have_changed(self):
        def version():
            return daemon.get(f"/devices/{GPU}")["driver_version"]
        self.add_cards()
        self.icd.set(devices=[])
        daemon = self.watch("health.expected_gpus=1")
        self.await_reasons(daemon, "faulty", (None, "missing_gpus"))
        self.icd.set()
        self.await_reasons(daemon, "healthy")
        self.icd.set(**paced_gpus(driver_version="560.2"))
        self.read_afresh(daemon)
        self.await_equal(version, "560.2")
        self.icd.set(**paced_gpus(driver_version="570.3"))
        self.nvml.set(driver_version="570.3")
        os.kill(daemon.children("sampler")[0], signal.SIGKILL)
        self.await_equal(version, "570.3")
        event, = daemon.get("/events?kind=driver_changed")["events"]
        self.assertIn("to 570.3", event["message"])

    def test_mig_does_not_inherit_the_whole_cards_baseline(self):
        self.add_cards()
        daemon = self.watch()
        daemon.bench("mem_copy")
        self.icd.set(slowness=[2])
        self.nvml.set(cards=[sound_card(1, MigMode=1)])
        self.reading(daemon, lambda entry: entry["partition_mode"])
        self.assertHas(daemon.bench("mem_copy"), status="ok", baseline=None)
        self.await_reasons(daemon, "healthy")
        self.assertEqual(len(daemon.get("/baselines")["baselines"]), 2)


class Events(HealthTest):
    def test_a_fault_from_its_xid_to_its_relapse(self):
        def story():
            return [(event["kind"], event["code"], event["count"], event["by"] is not None)
                    for event in reversed(daemon.get("/events")["events"])]
        self.add_cards()
        daemon = self.watch()
        self.await_reasons(daemon, "healthy")
        self.log_kernel(xid_line(1, 119))
        self.nvml.set(xids=[[0, 119]])
        self.await_equal(lambda: summary(daemon.health()), {GPU: "faulty hardware_xid:reset"})
        self.log_kernel(*[xid_line(1, 13)] * 2000)
        self.reading(daemon, lambda entry: entry["xid_errors_total"].get("13") == 2000)

        daemon.request("POST", "/sensors/pause", {"seconds": 600})
        self.nvml.set(cards=[sound_card(1, TotalEnergyConsumption=[5, 0])])
        daemon.request("POST", "/sensors/pause", {"seconds": 0})
        self.await_reasons(daemon, "healthy")
        self.log_kernel(xid_line(1, 119))
        self.await_equal(lambda: summary(daemon.health()), {GPU: "faulty hardware_xid:reboot"})
        self.assertEqual(self.clvitals("clear", "--device=gpu", "--note=ticket 7").returncode, 0)
        expected = [
            ("card_added", None, 1, False), ("xid", "119", 1, False),
            ("raised", "hardware_xid", 1, False), ("xid", "13", 1, False), ("xid", "13", 1, False),
            ("xid", "13", 1998, False), ("paused", None, 1, True), ("resumed", None, 1, True),
            ("cleared", "hardware_xid", 1, False), ("xid", "119", 1, False),
            ("raised", "hardware_xid", 1, False), ("cleared", "hardware_xid", 1, True)]
        self.await_equal(story, expected)
        self.assertHas(daemon.get("/events")["events"][0], device=GPU, serial="S1", note="ticket 7")
        self.assertEqual(len(re.findall(r": (?:machine|pci-\S+ \(serial S1\)): ", daemon.output())),
                         len(expected))

        daemon.process.kill()
        daemon = self.watch()
        self.assertEqual((daemon.health()["status"], story()), ("healthy", expected))


class Runs(HealthTest):
    def check_on(self, connection):
        connection.request("POST", "/check")
        return json.load(connection.getresponse())

    def test_the_hosts_failures_are_never_the_cards(self):
        def kill():
            os.kill(await_engine(), signal.SIGKILL)

        def suspend():
            await_engine()
            daemon.process.send_signal(signal.SIGSTOP)
            time.sleep(3)
            daemon.process.send_signal(signal.SIGCONT)

        def await_engine():
            return eventually(lambda: daemon.children("engine"))[0]
        self.add_cards()
        self.icd.set(hang="clCreateContext")
        daemon = self.watch("bench.stall_timeout=2s")
        for trouble, status in ((suspend, "timed_out"), (kill, "crashed")):
            for _ in range(2):
                eventually(lambda: not daemon.children("engine"))
                job = daemon.submit("memtest")
                trouble()
                self.assertHas(daemon.finish(job)["results"][0], status=status, blame="host")

        # With no descriptor left, it cannot start an engine.
        eventually(lambda: not daemon.children("engine"))
        connection = http.client.HTTPConnection(daemon.host, daemon.port, timeout=200)
        self.addCleanup(connection.close)
        connection.request("GET", "/healthz")
        connection.getresponse().read()
        limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
        in_use = set(map(int, os.listdir(f"/proc/{daemon.process.pid}/fd")))
        first_free = min(set(range(len(in_use) + 1)) - in_use)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (first_free, limits[1]))
        verdicts = [self.check_on(connection) for _ in range(2)]
        resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, limits)
        for verdict in verdicts:
            self.assertHas(verdict["job"]["results"][0], status="crashed", blame="host")
            self.assertEqual(summary(verdict), {GPU: "unknown"})
        self.await_reasons(daemon, "healthy")

    def test_a_wrong_result_that_comes_just_after_a_cancel_counts(self):
        def cancel_as_it_ends():
            """The engine is held up between finding the wrong value and reporting it."""
            gate.touch()
            job = daemon.submit("mem_copy", seconds=0)
            eventually(lambda: gate.stat().st_size, 200)
            self.assertEqual(daemon.request("DELETE", f"/jobs/{job}").status, 200)
            gate.unlink()
            eventually(lambda: not daemon.children("engine"), 200)
            return list(reasons(daemon.health()))
        gate = self.dir / "gate"
        self.add_driver(one_gpu(spoil=SPOIL, gate={"clReleaseKernel": str(gate)}))
        daemon = self.serve()
        # On a busy machine, the engine may be killed for taking too long to answer.
        self.assertIn([(GPU, "wrong_result")], (cancel_as_it_ends() for _ in range(5)))

    def test_a_cpus_wrong_result_is_not_the_machines(self):
        self.add_cards()
        self.add_driver(driver(device("cpu"), name="Other", spoil=SPOIL), "other")
        daemon = self.watch()
        self.assertStatus(daemon.bench("mem_copy", "cpu", n=2000), "wrong_result")
        health = daemon.health()
        self.assertEqual((health["status"], list(reasons(health))),
                         ("healthy", [("other-cpu-0", "wrong_result")]))
        verdict = self.check(0, "healthy")
        self.assertEqual({result["status"] for result in verdict["job"]["results"]
                          if result["workload"] != "matrix"}, {"ok"})
        self.assertEqual(summary(verdict), {GPU: "healthy"})

    def test_a_cpu_beside_other_work_finishes_and_is_not_judged(self):
        self.add_pocl()
        self.launcher = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        self.env["POCL_MAX_PTHREAD_COUNT"] = "1"
        daemon = self.serve()
        with subprocess.Popen([*self.launcher, "timeout", "100", "sh", "-c",
                               "while :; do :; done"]) as other_work:
            result = daemon.bench("pi", n=1000000, seconds=0.2)
            other_work.terminate()
        self.assertHas(result, status="ok", slow=None)
        self.assertEqual(daemon.get("/baselines"), {"baselines": []})
        self.assertEqual(summary(daemon.health()), {POCL: "healthy"})


class Hints(HealthTest):
    """The second card is the one in trouble, so a command that names no card would miss it."""

    def setUp(self):
        super().setUp()
        self.add_cards(2)
        self.daemon = self.watch()

    def find_command(self, code, start, device_id=slot(2)):
        self.await_reasons(self.daemon, self.daemon.health()["status"], (device_id, code))
        health = self.daemon.health()
        hint, = [reason["hint"] for entry in [health, *health["devices"]]
                 for reason in entry["reasons"]]
        command, = re.findall(f"`clvitals ({start}[^`]*)`", hint)
        return [self.command()[0], *shlex.split(command)]

    def follow(self, code, start, device_id=slot(2)):
        done = subprocess.run(self.find_command(code, start, device_id), env=self.env, text=True,
                              capture_output=True, timeout=200)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.await_reasons(self.daemon, "healthy")

    def test_those_for_slowness(self):
        self.daemon.bench("pi", slot(1), n=1000)
        for start in ("bench", "baselines"):
            self.icd.set()
            self.daemon.bench("mem_copy", slot(2), offset=4)
            self.icd.set(slowness=[1, 2])
            self.assertTrue(self.daemon.bench("mem_copy", slot(2), offset=4)["slow"])
            self.icd.set()
            self.follow("below_baseline", start)
        self.assertEqual([entry["device"] for entry in self.daemon.get("/baselines")["baselines"]],
                         [slot(1)])

    def test_those_for_a_second_driver_and_for_heat(self):
        self.daemon.stop()
        second = self.add_driver(driver(paced_gpus(2)["devices"][1], name="rusticl", pace=PACE,
                                        timestamp_factor=0), "second")
        listing = f"{slot(2)}-rusticl"
        self.daemon = self.watch()
        self.daemon.bench("mem_copy", listing)
        second.set(slowness=[2])
        self.daemon.bench("mem_copy", listing)
        second.set()
        self.assertIn(listing, reasons(self.daemon.health())[slot(2), "below_baseline"])
        self.follow("below_baseline", "bench")

        self.nvml.set(cards=[sound_card(1), sound_card(2, CurrentClocksThrottleReasons=0x20)])
        self.daemon.bench("fp32", slot(2), seconds=0.3)
        self.nvml.set()
        self.follow("throttled", "check")

    def test_those_for_runs_that_fail(self):
        self.icd.set(abort="clCreateContext")
        for status in ("healthy", "faulty"):
            self.assertStatus(self.daemon.bench("memtest", slot(2)), "crashed")
            self.assertEqual(self.daemon.health()["status"], status)
        self.icd.set()
        self.follow("check_failed", "bench")

        self.icd.set(spoil=SPOIL)
        self.daemon.bench("mem_copy", slot(2))
        with subprocess.Popen(self.find_command("wrong_result", "bench"), env=self.env,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as bench:
            job, = eventually(lambda: self.daemon.get("/jobs?workload=acceptance")["jobs"])
            bench.terminate()
        self.assertEqual(job["device"], slot(2))
        self.daemon.finish(job["id"])
        self.follow("wrong_result", "clear")

    def test_those_for_readings_and_events(self):
        def see(status, **changes):
            self.nvml.set(cards=[sound_card(1), sound_card(2, **changes)])
            self.read_afresh(self.daemon)
            eventually(lambda: self.daemon.health()["status"] == status)
        see("degraded", CurrPcieLinkWidth=8, **LOADED)
        self.follow("link_narrowed", "clear")
        for line, times, code, device_id in [
                (xid_line(2, 48), 1, "hardware_xid", slot(2)),
                (xid_line(2, 92), 10, "repeated_errors", slot(2)),
                ("nvidia-nvswitch0: SXid (PCI:0000:c1:00.0): 20034, Fatal, Link 30", 1,
                 "switch_error", None)]:
            self.log_kernel(*[line] * times)
            eventually(lambda: reasons(self.daemon.health()))
            self.follow(code, "clear", device_id)
        self.icd.set(**paced_gpus(1))
        see("faulty", hidden=True)
        self.follow("card_lost", "clear")
