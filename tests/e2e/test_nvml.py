import json
import socket
from pathlib import Path

from fake_opencl import GPU, device, driver, one_gpu
from fake_sensors import MIB, SensorTest, nvidia_card, write_tree
from machine import eventually

SECOND, THIRD = "pci-0000-02-00-0", "pci-0000-03-00-0"


def series(name, card=GPU, **labels):
    pairs = ",".join(f'{key}="{value}"' for key, value in {"device": card, **labels}.items())
    return f"clvitals_device_{name}{{{pairs}}}"


class Nvml(SensorTest):
    def test_readings_come_in_base_units_and_the_unknown_is_absent(self):
        self.add_driver(one_gpu())
        self.add_nvml(nvidia_card(
            1, UtilizationRates=[57, 7], CurrentClocksThrottleReasons=0x24, NumFans=2,
            FanSpeed_v2=[30, 35], NvLinkState=[1, 0], RetiredPages=[2, 0], PerformanceState=32,
            FieldValues={82: 0, 74: 1500000000, 163: [8, 9]}))
        daemon = self.watch()
        entry = self.reading(daemon)
        self.assertHas(
            entry, device=GPU, up=True, serial="S1", utilization_ratio=0.57, power_watts=71.5,
            memory_free_bytes=1008 * MIB, temperature_celsius={"gpu": 41}, performance_state=None,
            temperature_limit_celsius={"gpu": 92, "memory": 105}, energy_joules_total=123.456,
            fan_speed_ratio={"0": 0.3, "1": 0.35}, nvlink_up={"0": 1, "1": 0}, processes=None,
            nvlink_crc_errors_total={"0": 8, "1": 9}, throttled_seconds_total={"power_cap": 1.5},
            ecc_errors_total={"correctable": 1, "uncorrectable": 2}, row_remap_pending=1,
            retired_pages_total={"correctable": 2, "uncorrectable": 0}, pcie_width_lanes=8,
            mapped_memory_total_bytes=None, vgpu_licensed=None)
        self.assertEqual([name for name, on in entry["throttled"].items() if on],
                         ["power_cap", "thermal"])
        metrics = daemon.metrics()
        self.assertEqual(metrics[series("clock_hertz", domain="sm")], 1.4e9)
        self.assertEqual(metrics['clvitals_source_success{source="nvml"}'], 1)
        self.assertFalse([name for name in metrics if "DCGM" in name or "performance_state" in name
                          or "sysfs" in name])
        self.assertEqual(len(daemon.children("sampler")), 1)
        self.assertPromtoolClean(daemon)
        self.assertRegex(self.clvitals("info").stdout, r"up, 57% busy, 0 MiB used, 41 C, 72 W")
        self.assertTrue(json.loads(self.clvitals("info", "--json").stdout)["sensors"][0]["up"])

    def test_no_sampler_starts_without_cards(self):
        self.add_pocl()
        daemon = self.watch()
        self.assertEqual((daemon.get("/sensors"), daemon.children("sampler")),
                         ({"sensors": []}, []))

    def test_dcgm_exporters_series(self):
        fields = {82: 47, 138: 4096, 139: 4096}
        fake = self.add_nvml(nvidia_card(
            0x8d, UtilizationRates=[29, 58], GridLicensableFeatures_v4=1, NvLinkState=[1],
            MemoryInfo_v2=[1024 * MIB, 16 * MIB, 100 * MIB + 5], FieldValues=fields))
        daemon = self.watch("metrics.dcgm_names=on")
        self.reading(daemon, lambda entry: entry["activity_ratio"])
        labels = ('{gpu="0",UUID="GPU-1234abcd-1234-abcd-1234-abcdef12348d",'
                  'pci_bus_id="00000000:8D:00.0",device="nvidia147",modelName="Fake NVIDIA GPU",'
                  f'Hostname="{socket.gethostname()}",hostname="{socket.gethostname()}",'
                  'DCGM_FI_DRIVER_VERSION="1.2.3"')
        self.assertEqual(
            {name.removeprefix("DCGM_FI_").replace(labels, "").removesuffix("}"): value
             for name, value in daemon.metrics().items() if name.startswith("DCGM")},
            {"DEV_SM_CLOCK": 1400, "DEV_MEM_CLOCK": 2619, "DEV_MEMORY_TEMP": 47, "DEV_GPU_TEMP": 41,
             "DEV_POWER_USAGE": 71.5, "DEV_TOTAL_ENERGY_CONSUMPTION": 123456, "DEV_GPU_UTIL": 29,
             "DEV_PCIE_REPLAY_COUNTER": 3, "DEV_MEM_COPY_UTIL": 58, "DEV_ENC_UTIL": 7,
             "DEV_DEC_UTIL": 29, "DEV_FB_FREE": 907, "DEV_FB_USED": 100,
             'DEV_XID_ERRORS,err_code="0",err_msg="No Error"': 0,
             "DEV_FB_RESERVED": 16, "DEV_VGPU_LICENSE_STATUS": 1, "DEV_ROW_REMAP_FAILURE": 0,
             "DEV_UNCORRECTABLE_REMAPPED_ROWS": 6, "DEV_CORRECTABLE_REMAPPED_ROWS": 5,
             "DEV_NVLINK_BANDWIDTH_TOTAL": 0, "PROF_GR_ENGINE_ACTIVE": 0.5,
             "PROF_PIPE_TENSOR_ACTIVE": 0.3, "PROF_DRAM_ACTIVE": 0.2,
             "PROF_PCIE_TX_BYTES": 2 * MIB, "PROF_PCIE_RX_BYTES": 3 * MIB})
        fake.set(xids=[[0, 79]])
        eventually(lambda: daemon.metrics().get(
            f'DCGM_FI_DEV_XID_ERRORS{labels},err_code="79",'
            'err_msg="the card has fallen off the bus"}') == 79)

    def test_a_card_under_two_platforms_has_one_record_and_one_lock(self):
        self.add_driver(driver(device(bus=1), name="rusticl"), "a")
        self.add_driver(driver(device(bus=1), device(bus=2)), "b")
        self.add_nvml(nvidia_card(1), nvidia_card(2), nvidia_card(3))
        daemon = self.watch("bench.max_parallel=4")
        self.assertEqual(
            [(d["id"], d["platform_id"], d["same_as"]) for d in daemon.get("/devices")["devices"]],
            [(GPU, "fake", None), (SECOND, "fake", None), (THIRD, None, None),
             (f"{GPU}-rusticl", "rusticl", GPU)])
        self.assertEqual([entry["device"] for entry in daemon.get("/sensors")["sensors"]],
                         [GPU, SECOND, THIRD])
        self.assertIn("0000:03:00.0", daemon.problems()["no_opencl_driver"]["message"])
        self.assertRefused(daemon.request("POST", "/bench", {"device": THIRD}), 400, THIRD)
        jobs = [daemon.submit("pi", name, n=1000, seconds=600)
                for name in (GPU, f"{GPU}-rusticl", SECOND)]
        self.assertEqual([daemon.get(f"/jobs/{job}")["state"] for job in jobs],
                         ["running", "queued", "running"])

    def test_a_uuid_joins_where_opencl_has_no_address(self):
        self.add_driver(driver(device(uuid=bytes.fromhex("1234abcd1234abcd1234abcdef123401"))))
        self.add_nvml(nvidia_card(1))
        daemon = self.watch()
        self.assertEqual([(d["id"], d["platform_id"]) for d in daemon.get("/devices")["devices"]],
                         [(GPU, "fake")])
        self.assertStatus(daemon.bench("pi", n=1000), "ok")

    def test_a_refused_field_is_absent_alone_and_logged_once(self):
        part = {"GpuInstanceId": 3, "ComputeInstanceId": 0, "MemoryInfo_v2": [512 * MIB, 0, MIB]}
        self.add_nvml(nvidia_card(1, MigMode=1, mig=[part],
                                  errors={"UtilizationRates": 3, "MemoryInfo_v2": 4}))
        daemon = self.watch()
        first = self.reading(daemon)
        self.assertHas(first, up=True, utilization_ratio=None, memory_used_bytes=None,
                       power_watts=71.5, mig_enabled=1, mig_memory_used_bytes={"3/0": MIB})
        self.reading(daemon, lambda entry: entry["time"] > first["time"])
        self.assertEqual([daemon.output().count(call) for call in (
            "GetUtilizationRates", "GetMemoryInfo_v2", "GetBAR1MemoryInfo")], [1, 1, 1])

    def test_a_lost_card_stays_listed_and_the_others_keep_their_ids(self):
        cards = [nvidia_card(bus, Temperature=[40 + bus]) for bus in (1, 2, 3)]
        fake = self.add_nvml(*cards)
        daemon = self.watch()
        self.reading(daemon)
        for gone in ({"lost": True}, {"lost": True, "hidden": True}):
            fake.set(cards=[{**cards[0], **gone}] + cards[1:])
            self.assertHas(self.reading(daemon, lambda entry: not entry["up"]), device=GPU,
                           temperature_celsius=None, failure="lost")
            metrics = daemon.metrics()
            self.assertEqual([metrics[series("up", card)] for card in (GPU, SECOND, THIRD)],
                             [0, 1, 1])
            self.assertEqual(metrics[series("temperature_celsius", THIRD, sensor="gpu")], 43)
            fake.set()
            self.reading(daemon, lambda entry: entry["up"] and entry["clock_max_hertz"])

    def test_a_source_that_fails_recovers_with_no_restart(self):
        fake = self.add_nvml(nvidia_card(1), errors={"Init": 18})
        daemon = self.watch()
        self.assertIn("18", daemon.problems()["sensors_failed"]["message"])
        self.assertEqual(daemon.metrics()['clvitals_source_success{source="nvml"}'], 0)
        for fault in ({"errors": {"Count": 999}}, {"errors": {}, "abort": "Count"}):
            fake.set(errors={})
            eventually(lambda: daemon.metrics().get(series("up")) == 1
                       and "sensors_failed" not in daemon.problems())
            fake.set(**fault)
            eventually(lambda: "sensors_failed" in daemon.problems())

    def test_a_blocked_call_expires_the_readings(self):
        fake = self.add_nvml(nvidia_card(1))
        daemon = self.watch()
        self.reading(daemon)
        fake.set(cards=[nvidia_card(1, hang="PowerUsage")])
        metrics = eventually(lambda: (found := daemon.metrics())[series("up")] == 0 and found)
        self.assertNotIn(series("power_watts"), metrics)
        self.assertHas(self.reading(daemon), failure=None)
        eventually(lambda: daemon.metrics()['clvitals_source_success{source="nvml"}'] == 0)
        fake.set()
        self.reading(daemon, lambda entry: entry["up"])

    def test_xids_are_counted_by_code_and_outlive_the_card(self):
        fake = self.add_nvml(nvidia_card(1))
        daemon = self.watch()
        self.assertHas(self.reading(daemon), xid_errors_total=None, xid_last_code=0)
        fake.set(xids=[[0, 13], [0, 13], [0, 79]], cards=[nvidia_card(1, lost=True)])
        self.assertHas(self.reading(daemon, lambda card: not card["up"] and card["xid_last_code"]),
                       xid_errors_total={"13": 2, "79": 1}, xid_last_code=79)
        self.assertEqual(daemon.metrics()[series("xid_errors_total", code=13)], 2)

    def test_peaks_are_held_for_the_window(self):
        fake = self.add_nvml(nvidia_card(1, Temperature=[88], PowerUsage=650000))
        daemon = self.watch("sensors.peak_window=4s")
        self.reading(daemon)
        fake.set(cards=[nvidia_card(1)])
        self.assertHas(self.reading(daemon, lambda entry: entry["power_watts"] < 100),
                       temperature_peak_celsius={"gpu": 88, "memory": 47}, power_peak_watts=650)
        self.reading(daemon, lambda entry: entry["power_peak_watts"] == 72)

    def test_a_sleeping_card_is_not_asked(self):
        fake = self.add_nvml(nvidia_card(1))
        daemon = self.watch()
        self.reading(daemon)
        write_tree(self.nvidia, {"power/runtime_status": "suspended"})
        asleep = self.reading(daemon, lambda entry: entry["state"] == "asleep")
        fake.set(cards=[nvidia_card(1, abort="UtilizationRates")])
        for _ in range(3):
            asleep = self.reading(daemon, lambda entry: entry["time"] > asleep["time"])
        self.assertHas(asleep, up=True, power_watts=None)
        self.assertNotIn("sensors_failed", daemon.problems())

    def test_after_a_pause_no_process_of_ours_holds_a_driver(self):
        self.add_driver(one_gpu())
        self.add_nvml(nvidia_card(1))
        daemon = self.watch()
        running = daemon.submit("pi", n=1000, seconds=600)
        waiting = daemon.submit("pi", n=1000, seconds=0)
        eventually(lambda: daemon.get(f"/jobs/{running}")["progress"] > 0)
        for body in ("", '{"seconds": -1}', '{"seconds": "x"}', '{"second": 1}'):
            self.assertRefused(daemon.request("POST", "/sensors/pause", body), 400, "seconds")
        self.assertTrue(daemon.request("POST", "/sensors/pause",
                        {"seconds": 600}).json["paused_until"])
        self.assertEqual(daemon.children("sampler") + daemon.children("engine"), [])
        self.assertNotRegex(Path(f"/proc/{daemon.process.pid}/maps").read_text(), "nvidia|libfake")
        self.assertStatus(daemon.finish(running)["results"][0], "interrupted")
        self.assertHas(self.reading(daemon), state="paused", up=None, power_watts=None)
        self.assertNotIn(series("up"), daemon.metrics())
        self.assertEqual(daemon.get(f"/jobs/{waiting}?wait=0.5")["results"], [])
        daemon.request("POST", "/sensors/pause", {"seconds": 0.2})
        self.assertEqual(daemon.finish(waiting)["state"], "done")
        self.assertHas(self.reading(daemon), up=True)

    def test_processes_are_shown_only_when_asked_for(self):
        self.add_process(40, 'py"thon', f"0::/kubepods.slice/cri-containerd-{'ab' * 32}.scope")
        self.add_process(41, "sim", "0::/system.slice/slurmstepd.scope/job_77/step_0/user/task_0")
        self.add_nvml(nvidia_card(1, ComputeRunningProcesses_v3=[[40, 5 * MIB], [41, None]],
                                  ProcessUtilization=[[40, 80]]))
        daemon = self.watch("sensors.processes=on")
        first, second = self.reading(daemon)["processes"]
        self.assertHas(first, pid=40, name='py"thon', memory_bytes=5 * MIB, utilization_ratio=0.8,
                       container="ab" * 32, slurm_job=None)
        self.assertHas(second, pid=41, name="sim", memory_bytes=None, utilization_ratio=0,
                       container=None, slurm_job="77")
        self.assertEqual(len([s for s in daemon.metrics() if s.startswith("clvitals_process_")]), 3)
        self.assertPromtoolClean(daemon)
        self.assertNotIn("thon", self.watch().request("GET", "/sensors").text)


class Guard(SensorTest):
    def start(self):
        self.add_driver(one_gpu())
        self.nvml = self.add_nvml(nvidia_card(1))
        daemon = self.serve("sensors.interval=1h")  # so that only a fresh look can see a change
        self.reading(daemon)
        return daemon

    def test_a_card_that_others_compute_on_is_not_benchmarked(self):
        daemon = self.start()
        for seen, words in [
                ({"ComputeRunningProcesses_v3": [[40, MIB]]}, "1 other process"),
                ({"MemoryInfo_v2": [1024 * MIB, 0, 600 * MIB]}, "600 MiB"),
                ({"errors": {"ComputeRunningProcesses_v3": 4}, "UtilizationRates": [90, 0]},
                 "90%")]:
            eventually(lambda: not daemon.children("engine"))
            self.nvml.set(cards=[nvidia_card(1, **seen)])
            result = daemon.bench("pi", n=1000)
            self.assertStatus(result, "device_busy")
            self.assertIn(words, result["message"])
            self.assertEqual(daemon.children("engine"), [])
        self.assertIn("device_busy", self.clvitals("bench", "pi", "n=1000").stdout)
        self.assertEqual(self.clvitals("bench", "pi", "n=1000", "--force").returncode, 0)
        self.nvml.set()
        self.assertStatus(daemon.bench("pi", n=1000), "ok")

    def test_a_desktop_and_the_echo_of_our_own_work_are_not_busy(self):
        daemon = self.start()
        compositor = [[9, 300 * MIB]]
        for seen in ({"ComputeRunningProcesses_v3": compositor, "UtilizationRates": [4, 1],
                      "GraphicsRunningProcesses_v3": compositor,
                      "MemoryInfo_v2": [1024 * MIB, 0, 600 * MIB]},
                     {"UtilizationRates": [100, 90]}):
            self.nvml.set(cards=[nvidia_card(1, **seen)])
            for _ in range(2):
                self.assertStatus(daemon.bench("pi", n=1000), "ok")

    def test_the_kernels_pages_on_a_card_that_is_a_numa_node_are_not_busy(self):
        self.add_driver(one_gpu())
        self.add_nvml(nvidia_card(1, NumaNodeId=1, MemoryInfo_v2=[1024 * MIB, 0, 600 * MIB]))
        self.assertStatus(self.watch().bench("pi", n=1000), "ok")

    def test_a_process_that_is_just_leaving_is_waited_for(self):
        daemon = self.start()
        self.nvml.set(cards=[nvidia_card(1, ComputeRunningProcesses_v3=[[40, MIB]])])
        job_id = daemon.submit("pi", n=1000, seconds=0)
        self.assertEqual(daemon.get(f"/jobs/{job_id}?wait=0.2")["results"], [])
        self.nvml.set()
        self.assertEqual(daemon.finish(job_id)["state"], "done")

    def test_a_newcomer_beside_our_own_engine_is_seen(self):
        daemon = self.start()
        first = daemon.submit("pi", n=1000, seconds=600)
        eventually(lambda: daemon.get(f"/jobs/{first}")["progress"] > 0)
        second = daemon.submit("pi", n=1000)
        self.nvml.set(cards=[nvidia_card(1, ComputeRunningProcesses_v3=[[40, MIB], [41, MIB]])])
        daemon.request("DELETE", f"/jobs/{first}")
        self.assertStatus(daemon.finish(second)["results"][0], "device_busy")

    def test_two_of_our_processes_never_share_a_card(self):
        daemon = self.start()
        job_id = daemon.submit("pi", n=1000, seconds=600)
        eventually(lambda: daemon.children("engine"))
        self.state_options = ["--state-dir", self.dir / "other"]
        self.assertIn("another clvitals", self.clvitals("bench", "pi", "--force").stdout)
        daemon.request("DELETE", f"/jobs/{job_id}")
        eventually(lambda: not daemon.children("engine"))
        self.assertEqual(self.clvitals("bench", "pi", "n=1000").returncode, 0)

    def test_with_no_evidence_only_short_work_runs(self):
        self.add_driver(one_gpu())
        daemon = self.serve()
        self.assertIsNone(daemon.bench("pi", n=1000)["conditions"])
        result = daemon.bench("pi", n=1000, seconds=60)
        self.assertStatus(result, "device_busy")
        self.assertIn("no sensor", result["message"])

    def test_a_result_records_the_conditions_that_it_ran_under(self):
        daemon = self.start()
        self.nvml.set(cards=[nvidia_card(1, CurrentClocksThrottleReasons=0x40, Temperature=[91],
                                         TotalEnergyConsumption=[0, 200])])
        result = daemon.bench("pi", n=1000, seconds=3)
        conditions = result["conditions"]
        self.assertHas(conditions, clock_hertz={"min": 1.41e9, "max": 1.41e9},
                       temperature_celsius={"min": 91, "max": 91},
                       power_watts={"min": 72, "max": 72}, throttle_reasons=["hw_thermal"])
        self.assertAlmostEqual(conditions["mean_power_watts"], 200, delta=30)
        self.assertAlmostEqual(
            conditions["work_per_joule"] * conditions["mean_power_watts"] / result["value"], 1, 3)
