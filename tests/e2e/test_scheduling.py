"""Work that the daemon starts by itself: diagnoses, scheduled checks and deep screens."""
import json
import os
import signal
import time

from fake_opencl import GPU, device, driver, paced_gpus
from fake_sensors import MIB, SensorTest, sound_card, write_tree
from machine import ROOT, eventually

OTHER = {"ComputeRunningProcesses_v3": [[40, MIB]]}


class Diagnosis(SensorTest):
    def test_a_wrong_result_is_replayed_and_screened_to_tell_card_from_compiler(self):
        """tests/fakes/inject_source.c explains DEFECT."""
        icd = self.add_driver(driver(device(bus=1, compute_units=8, max_group=16)))
        self.env.update(LD_PRELOAD=str(ROOT / "build/fakes/inject_source.so"),
                        DEFECT=str(self.dir / "defect"))
        daemon = self.serve()
        for defect, workload, action, cause in [
                ("none 0 0 0 flip 1", "mem_copy", "inspect", "unclear"),
                ("fp32_add 5 3 0 flip 1", "pi", "replace", "compute_unit"),
                ("fp32_add all 3 0 flip 1", "pi", "change_driver", "compiler"),
                ("none 0 0 0 flip 1", "pi", "change_driver", "compiler")]:
            (self.dir / "defect").write_text(defect)
            icd.set(skip="stream_copy" if workload == "mem_copy" else "pi_partial")
            wrong = daemon.bench(workload, n=1000)
            self.assertStatus(wrong, "wrong_result")
            job = daemon.finish(daemon.get("/jobs?limit=1")["jobs"][0]["id"])
            self.assertEqual((job["origin"], [result["workload"] for result in job["results"]]),
                             ("diagnosis", [workload, "screen"]))
            self.assertEqual(job["results"][0]["params"]["seed"], wrong["params"]["seed"])
            health = daemon.health()
            reason, = health["devices"][0]["reasons"]
            self.assertEqual((health["status"], reason["action"], reason["evidence"]["cause"]),
                             ("faulty", action, cause), defect)
            daemon.request("DELETE", "/health/all")


class Schedule(SensorTest):
    def test_a_busy_card_is_tried_again_soon_and_a_deep_screen_makes_way(self):
        self.add_driver(paced_gpus())
        nvml = self.add_nvml(sound_card(1, **OTHER))
        daemon = self.watch("bench.schedule=100s", "bench.deep_screen=1h")
        self.reading(daemon)
        self.assertEqual(daemon.get("/jobs")["jobs"], [])
        nvml.set(cards=[sound_card(1)])
        deep, check = eventually(lambda: (jobs := daemon.get("/jobs")["jobs"])[1:] and jobs, 90)
        self.assertHas(check, workload="check", origin="schedule", state="done")
        self.assertHas(deep, workload="deep_screen", origin="schedule")
        screened = check["results"][-1]["details"]["operations_checked"]
        self.assertEqual(
            daemon.metrics()[f'clvitals_device_operations_screened_total{{device="{GPU}"}}'],
            screened)

        engine, = eventually(lambda: daemon.children("engine"))
        nvml.set(cards=[sound_card(1, ComputeRunningProcesses_v3=[[engine, MIB], [40, MIB]])])
        self.assertIn("made way", daemon.finish(deep["id"])["results"][-1]["message"])
        eventually(lambda: not daemon.children("engine"))
        self.assertEqual(daemon.health()["status"], "healthy")

    def start_held_check(self):
        """A scheduled check that goes on until it is made to end."""
        self.add_driver({**paced_gpus(), "hang": "clCreateContext"})
        daemon = self.watch("bench.schedule=2s")
        eventually(lambda: daemon.children("engine"))
        return daemon, daemon.get("/jobs")["jobs"][-1]["id"]

    def assertMakesWayOnlyFor(self, daemon, job_id, harmless, other_work):
        harmless()
        self.assertEqual(daemon.get(f"/jobs/{job_id}?wait=0.7")["state"], "running")
        job = eventually(lambda: other_work() or (
            job := daemon.get(f"/jobs/{job_id}"))["error"] and job)
        self.assertIn("made way", job["error"]["message"])

    def test_it_makes_way_for_a_compute_queue_on_its_own_amd_card(self):
        self.add_pci("0000:01:00.0", "0x1002", "amdgpu", {
            "gpu_busy_percent": 0, "mem_info_vram_total": 8192 * MIB, "mem_info_vram_used": MIB})
        kfd = self.dir / "sys/class/kfd/kfd"
        for node, (gpu_id, location) in enumerate([(0, 0), (4711, 0x100), (4712, 0x101),
                                                   (815, 0x200)]):
            write_tree(kfd / f"topology/nodes/{node}", {
                "gpu_id": gpu_id, "properties": f"simd_count 4\nlocation_id {location}\ndomain 0"})
        self.assertMakesWayOnlyFor(
            *self.start_held_check(),
            lambda: write_tree(kfd / "proc", {"7/queues/0/gpuid": 4711, "7/queues/1/gpuid": 4711,
                                              "8/queues/0/gpuid": 815, "9/pasid": 1}),
            lambda: write_tree(kfd / "proc", {"9/queues/0/gpuid": 4712}))

    def test_it_makes_way_for_a_second_busy_process_on_an_intel_card(self):
        self.add_pci("0000:01:00.0", "0x8086", "i915",
                     {"drm/card0/gt_act_freq_mhz": 300, "drm/renderD128/dev": ""})
        self.add_process(1)

        def work(*pids):
            for pid in (7, 8):
                busy_ns = time.monotonic_ns() if pid in pids else 0
                self.add_process(pid, descriptors=[(
                    "renderD128", f"drm-client-id:\t{pid}\ndrm-engine-compute:\t{busy_ns} ns")])
        work()
        self.assertMakesWayOnlyFor(*self.start_held_check(), lambda: work(7), lambda: work(7, 8))


class AllAtOnce(SensorTest):
    def test_busy_cards_are_waited_for_together(self):
        self.add_driver(paced_gpus(8))
        self.add_nvml(*(sound_card(bus + 1, **OTHER) for bus in range(8)))
        results = json.loads(self.clvitals("check", "--json").stdout)["job"]["results"]
        self.assertEqual({result["status"] for result in results}, {"device_busy"})
        firsts = [result for result in results if result["workload"] == "fp32"]
        self.assertEqual(len(firsts), 8)
        self.assertLessEqual(max(result["started_at"] for result in firsts),
                             min(result["finished_at"] for result in firsts))

    def test_a_figure_that_is_low_only_beside_another_card_is_measured_again_alone(self):
        icd = self.add_driver(paced_gpus(2))
        daemon = self.serve("bench.max_parallel=2")
        usual = daemon.finish(daemon.submit("mem_copy", "gpus"))["results"][0]["value"]
        eventually(lambda: not daemon.children("engine"))
        icd.set(slowness=[2, 2], delay={"clCreateContext": 3})
        job_id = daemon.submit("mem_copy", "gpus")
        held_back, _ = eventually(lambda: len(pids := daemon.children("engine")) == 2 and pids)
        os.kill(held_back, signal.SIGSTOP)
        eventually(lambda: len(daemon.get(f"/jobs/{job_id}")["running"]) == 1)
        icd.set()  # the other card has been measured at half its speed by now
        os.kill(held_back, signal.SIGCONT)
        for result in daemon.finish(job_id)["results"]:
            self.assertAlmostEqual(result["value"] / usual, 1, 2)
        self.assertEqual(daemon.health()["status"], "healthy")


class SecondTry(SensorTest):
    def measure_after_a_slow_try(self, **params):
        """Gives the figure as a share of the usual one, and the verdict. The card is slow only
        until its first try is over."""
        icd = self.add_driver(paced_gpus())
        daemon = self.serve()
        usual = daemon.bench("mem_copy", **params)["value"]
        eventually(lambda: not daemon.children("engine"))
        icd.set(slowness=[2], recovers=True)
        return daemon.bench("mem_copy", **params)["value"] / usual, daemon.health()["status"]

    def test_a_brief_figure_that_is_low_only_once_accuses_nobody(self):
        share, status = self.measure_after_a_slow_try()
        self.assertEqual((round(share, 2), status), (1, "healthy"))

    def test_a_long_figure_counts_at_once(self):
        share, status = self.measure_after_a_slow_try(seconds=1.1)
        self.assertEqual((round(share, 2), status), (0.5, "degraded"))


class Burn(SensorTest):
    def test_it_says_what_it_reached_and_whether_that_fell_short(self):
        self.add_driver(paced_gpus())
        nvml = self.add_nvml(sound_card(1))
        daemon = self.watch()
        for milliwatts, params, fell_short in [(690000, {}, False), (420000, {}, True),
                                               (420000, {"pulse": 0.02}, None)]:
            nvml.set(cards=[sound_card(1, PowerUsage=milliwatts)])
            self.reading(daemon, lambda entry: entry["power_watts"] == milliwatts / 1000)
            result = daemon.bench("burn", precision="fp32", n=64, seconds=0.3, **params)
            self.assertHas(result["details"], power_reached_watts=milliwatts / 1000,
                           power_limit_watts=700, temperature_reached_celsius=41,
                           fell_short=fell_short)

    def start_hot_and_cool_down(self):
        """Starts a burn, and holds it after its first stage, during which alone the card is hot."""
        gate = self.dir / "gate"
        gate.touch()
        self.add_driver({**paced_gpus(), "gate": {"clReleaseKernel": str(gate)}})
        nvml = self.add_nvml(sound_card(1, Temperature=[88], CurrentClocksThrottleReasons=0x20))
        daemon = self.watch()
        job_id = daemon.submit("burn", n=64, seconds=1)
        eventually(lambda: gate.stat().st_size, 200)
        nvml.set(cards=[sound_card(1)])
        self.reading(daemon, lambda entry: entry["temperature_celsius"]["gpu"] == 41)
        return daemon, job_id, gate

    def test_what_happened_in_an_early_stage_counts(self):
        daemon, job_id, gate = self.start_hot_and_cool_down()
        gate.unlink()
        result, = daemon.finish(job_id)["results"]
        self.assertHas(result["conditions"], throttle_reasons=["thermal"])
        self.assertHas(result["details"], temperature_reached_celsius=88)
        self.assertEqual([reason["code"] for reason in daemon.health()["devices"][0]["reasons"]],
                         ["throttled"])

    def test_a_cancelled_ones_conditions_are_not_the_next_runs(self):
        daemon, job_id, gate = self.start_hot_and_cool_down()
        daemon.request("DELETE", f"/jobs/{job_id}")
        gate.unlink()
        self.assertHas(daemon.bench("mem_copy", seconds=0.3)["conditions"], throttle_reasons=[])
