"""AMD, Intel and Mali, from trees modelled on the kernel's documentation."""
import os
import shutil

from fake_opencl import GPU, device, driver, one_gpu
from fake_sensors import MIB, SensorTest, write_tree
from machine import eventually

AMD = {
    "product_name": "Fake Radeon", "unique_id": "a1b2", "gpu_busy_percent": 3,
    "mem_busy_percent": 1,
    "mem_info_vram_total": 8192 * MIB, "mem_info_vram_used": 900 * MIB, "drm/renderD128/dev": "",
    "mem_info_gtt_total": 64 * MIB, "mem_info_gtt_used": MIB, "power/runtime_status": "active",
    "current_link_speed": "2.5 GT/s PCIe", "max_link_speed": "16.0 GT/s PCIe",
    "current_link_width": 8, "max_link_width": 16, "pp_dpm_sclk": "0: 500Mhz *\n1: 2100Mhz",
    "ras/umc_err_count": "ue: 1\nce: 5\nde: 9", "ras/gfx_err_count": "ue: 0\nce: 2",
    **{f"hwmon/hwmon7/{name}": value for name, value in {
        "temp1_input": 45000, "temp2_input": 51500, "temp3_input": 60000, "temp1_crit": 100000,
        "power1_average": 35000000, "power1_cap": 220000000, "freq1_input": 500000000,
        "freq2_input": 96000000, "fan1_input": 0}.items()},
}


def xe_client(number, cycles, total, memory="0"):
    return ("renderD129", f"drm-driver:\txe\ndrm-client-id:\t{number}\ndrm-pdev:\t0000:01:00.0\n"
            f"drm-total-vram0:\t{memory}\ndrm-cycles-ccs:\t{cycles}\n"
            f"drm-total-cycles-ccs:\t{total}\ndrm-engine-capacity-ccs:\t2")


class Sysfs(SensorTest):
    def add_amd(self, **changes):
        return self.add_pci("0000:01:00.0", "0x1002", "amdgpu", {**AMD, **changes})

    def test_amd(self):
        self.add_amd()
        daemon = self.watch()
        self.assertHas(
            self.reading(daemon), device=GPU, source="sysfs", serial="a1b2", utilization_ratio=0.03,
            memory_free_bytes=7292 * MIB, mapped_memory_used_bytes={"gtt": MIB}, power_watts=35,
            temperature_celsius={"gpu": 45, "junction": 51.5, "memory": 60}, power_limit_watts=220,
            temperature_limit_celsius={"gpu": 100}, clock_hertz={"graphics": 5e8, "memory": 96e6},
            clock_max_hertz={"graphics": 2.1e9}, fan_speed_rpm={"0": 0}, pcie_generation=1,
            pcie_generation_max=4, pcie_width_lanes=8, energy_joules_total=None,
            ecc_errors_total={"correctable": 7, "uncorrectable": 1, "deferred": 9})
        self.assertHas(daemon.get(f"/devices/{GPU}"), name="Fake Radeon", platform_id=None,
                       global_memory_bytes=8192 * MIB, compute_units=None, fp64=None)
        self.assertPromtoolClean(daemon)

    def test_the_link_is_the_one_to_the_slot(self):
        def link(vendor, lanes, rate, most_lanes, most_rate):
            return {"vendor": vendor, "current_link_width": lanes, "max_link_width": most_lanes,
                    "current_link_speed": f"{rate} GT/s PCIe",
                    "max_link_speed": f"{most_rate} GT/s PCIe"}
        amd, intel, broadcom, chipset = "0x1002", "0x8086", "0x1000", "0x1022"
        in_radeon, in_arc = link(amd, 16, 32, 16, 32), link(intel, 1, 2.5, 1, 2.5)
        port, uplink = link(intel, 4, 16, 16, 16), link(broadcom, 16, 16, 16, 16)
        # From the root port down to the GPU; then lanes and generation, now and at most.
        cases = [
            ("amdgpu", [link(intel, 8, 8, 8, 8), link(amd, 8, 8, 16, 16)], [8, 3, 8, 3]),
            ("amdgpu", [port, link(amd, 4, 16, 16, 32), in_radeon, in_radeon], [4, 4, 16, 4]),
            ("xe", [port, link(intel, 8, 16, 8, 16), in_arc, in_arc], [8, 4, 8, 4]),
            ("amdgpu", [port, uplink, uplink, link(amd, 2, 5, 16, 16)], [2, 2, 16, 4]),
            # A Vega 10's own bridges, and then a chipset's, which have the same vendor.
            ("amdgpu", [port, link(chipset, 4, 8, 16, 8), link(chipset, 16, 8, 16, 8),
                        link(amd, 16, 8, 16, 8)], [4, 3, 16, 3]),
            ("amdgpu", [port, {**link(chipset, 4, 16, 4, 16), "0000:0a:01.0/vendor": chipset,
                               "0000:0a:02.0/vendor": chipset},
                        link(chipset, 1, 8, 2, 8), link(amd, 1, 8, 16, 16)], [1, 3, 2, 3]),
        ]
        for number, (module, chain, _) in enumerate(cases, 1):
            directory = self.dir / "sys/devices" / str(number)
            for files in chain:
                directory /= "below"
                write_tree(directory, files)
            card = self.add_pci(f"0000:0{number}:00.0", chain[-1]["vendor"], module,
                                {**chain[-1], "hwmon/hwmon0/temp2_input": 40000})
            card.rename(directory.with_name("gpu"))
            card.symlink_to(directory.with_name("gpu"))
        daemon = self.watch()
        eventually(lambda: len(daemon.get("/sensors")["sensors"]) == len(cases))
        found = daemon.get("/sensors")["sensors"]
        self.assertEqual([[entry[f"pcie_{name}"] for name in
                           ("width_lanes", "generation", "width_max_lanes", "generation_max")]
                          for entry in found], [case[2] for case in cases])

    def test_missing_empty_and_unreadable_files_and_error_markers(self):
        card = self.add_amd(**{
            "gpu_busy_percent": 65535, "mem_busy_percent": "", "mem_info_vram_used": None,
            "hwmon/hwmon7/power1_average": None, "hwmon/hwmon7/power1_input": 41000000,
            "hwmon/hwmon7/temp3_input": 511000, "hwmon/hwmon7/fan1_input": 65535,
            "hwmon/hwmon7/freq2_input": "N/A", "current_link_speed": "Unknown",
            "current_link_width": 255, "ras/gfx_err_count": None})
        (card / "hwmon/hwmon7/temp1_input").unlink()
        self.assertHas(
            self.reading(self.watch()), up=True, power_watts=41, utilization_ratio=None,
            memory_utilization_ratio=None, memory_used_bytes=None, memory_free_bytes=None,
            temperature_celsius={"gpu": 51.5, "junction": 51.5}, fan_speed_rpm=None,
            clock_hertz={"graphics": 5e8}, pcie_generation=None, pcie_width_lanes=None,
            ecc_errors_total=None)

    def test_a_sleeping_card_is_not_read_and_an_unbound_one_is_down(self):
        card = self.add_amd(**{"power/runtime_status": "suspended"})
        for name in ("gpu_busy_percent", "product_name"):
            (card / name).unlink()
            os.mkfifo(card / name)  # opening it would block the sampler
        daemon = self.watch()
        self.assertHas(self.reading(daemon), state="asleep", up=True, temperature_celsius=None)
        self.assertEqual(daemon.metrics()[f'clvitals_device_asleep{{device="{GPU}"}}'], 1)
        write_tree(card, AMD)
        self.reading(daemon, lambda entry: entry["utilization_ratio"])
        self.assertEqual(daemon.get("/devices")["devices"][0]["name"], "Fake Radeon")
        (card / "driver").unlink()
        self.assertHas(self.reading(daemon, lambda entry: entry["up"] is False), failure="lost")

    def test_the_guard_goes_by_utilisation_and_memory(self):
        self.add_driver(one_gpu())
        card = self.add_amd()
        daemon = self.serve("sensors.interval=1h")
        self.assertStatus(daemon.bench("pi", n=1000), "ok")
        for change in ({"gpu_busy_percent": 99}, {"mem_info_vram_used": 6000 * MIB}):
            write_tree(card, {**AMD, **change})
            self.assertStatus(daemon.bench("pi", n=1000), "device_busy")

    def test_i915(self):
        card = self.add_pci("0000:01:00.0", "0x8086", "i915", {
            "hwmon/hwmon2/temp1_input": 39000, "hwmon/hwmon2/energy1_input": 5000000,
            "hwmon/hwmon2/power1_max": 0, "hwmon/hwmon2/fan1_input": None, "drm/renderD128/dev": "",
            "drm/card1/gt_cur_freq_mhz": 350, "drm/card1/gt_act_freq_mhz": "",
            "drm/card1/gt_RP0_freq_mhz": 2400, "drm/card1/gt/gt0/throttle_reason_thermal": 1})
        text = ("drm-client-id:\t4\ndrm-total-local0:\t2048 KiB\ndrm-engine-render:\t{} ns\n"
                "drm-engine-capacity-video:\t2\ndrm-engine-video:\t0 ns")
        self.add_process(1, descriptors=[("renderD128", text.format(0))])
        daemon = self.watch()
        self.assertHas(self.reading(daemon, lambda entry: entry["utilization_ratio"] == 0),
                       temperature_celsius={"gpu": 39}, energy_joules_total=5, power_watts=0,
                       power_limit_watts=None, clock_hertz={"graphics": 3.5e8}, fan_speed_rpm=None,
                       throttled={"thermal": 1}, memory_used_bytes=2 * MIB)
        write_tree(card, {"hwmon/hwmon2/energy1_input": 9000000})
        self.add_process(1, descriptors=[("renderD128", text.format(10**12))])
        self.assertHas(self.reading(daemon, lambda entry: entry["utilization_ratio"]),
                       engine_utilization_ratio={"render": 1, "video": 0})
        self.assertGreater(self.reading(daemon)["power_peak_watts"], 0)

    def test_xe_counts_each_client_once(self):
        self.add_pci("0000:01:00.0", "0x8086", "xe", {
            "hwmon/hwmon0/temp2_input": 52000, "hwmon/hwmon0/energy2_input": 7500000,
            "tile0/gt0/freq0/act_freq": 1200, "tile0/gt0/freq0/rp0_freq": None,
            "tile0/gt0/freq0/throttle/reason_pl1": 0, "drm/renderD129/dev": ""})

        def set_clients(cycles, total):
            shared = xe_client(1, cycles, total, "3 MiB")
            self.add_process(1, descriptors=[shared, shared, ("renderD200", shared[1])])
            self.add_process(7, descriptors=[xe_client(2, cycles // 2, total, "1024")])
        set_clients(0, 1000)
        daemon = self.watch("sensors.processes=on")
        first = self.reading(daemon)
        self.reading(daemon, lambda entry: entry["time"] > first["time"])
        set_clients(800, 2000)
        entry = self.reading(daemon, lambda entry: entry["utilization_ratio"])
        self.assertHas(entry, utilization_ratio=0.6, memory_used_bytes=3 * MIB + 1024,
                       temperature_celsius={"gpu": 52}, energy_joules_total=7.5,
                       clock_hertz={"graphics": 1.2e9}, clock_max_hertz=None)
        self.assertEqual(sorted((p["pid"], p["utilization_ratio"]) for p in entry["processes"]),
                         [(1, 0.4), (7, 0.2)])

    def test_hidden_processes_make_the_totals_unknown(self):
        self.add_pci("0000:01:00.0", "0x8086", "xe",
                     {"drm/renderD129/dev": "", "tile0/gt0/freq0/act_freq": 0})
        self.add_process(1, descriptors=[xe_client(1, 0, 1000, "3 MiB")])
        write_tree(self.dir / "proc", {"8/fd": "not a directory that we can open"})
        self.assertHas(self.reading(self.watch()), up=True, memory_used_bytes=None)

    def test_a_mali_joins_only_where_it_is_the_only_one(self):
        uuid = bytes.fromhex("000067a8010000000000000000000000")
        self.add_driver(driver(device(name="Mali-LODX r0p0", uuid=uuid), name="ARM Platform"))
        write_tree(self.dir / "sys/class", {
            "devfreq/fb000000.gpu/cur_freq": 200000000, "devfreq/fb000000.gpu/max_freq": "",
            "devfreq/fb000000.gpu/load": "47@200000000Hz", "devfreq/dmc/cur_freq": 1,
            "thermal/thermal_zone0/type": "soc-thermal", "thermal/thermal_zone0/temp": 70000,
            "thermal/thermal_zone4/type": "gpu-thermal", "thermal/thermal_zone4/temp": 38500,
            "thermal/thermal_zone5/type": "gpu2-thermal", "thermal/thermal_zone5/temp": None})
        self.assertHas(self.reading(self.watch()), device="arm-platform-gpu-0", power_watts=None,
                       utilization_ratio=0.47, clock_hertz={"graphics": 2e8}, clock_max_hertz=None,
                       temperature_celsius={"gpu": 38.5})
        devfreq = self.dir / "sys/class/devfreq"
        shutil.copytree(devfreq / "fb000000.gpu", devfreq / "fc000000.gpu")
        self.assertEqual([entry["device"] for entry in self.watch().get("/sensors")["sensors"]],
                         ["sysfs-gpu-0", "sysfs-gpu-1"])

    def test_a_gpu_on_a_chip_is_called_a_mali_only_if_it_is_one(self):
        for name, module in (("3d00000.gpu", "adreno"), ("fb000000.gpu", "panthor")):
            directory = self.dir / "sys/class/devfreq" / name
            write_tree(directory, {"cur_freq": 200000000, "device/uevent": ""})
            (directory / "device/driver").symlink_to(f"../drivers/{module}")
        devices = self.watch().get("/devices")["devices"]
        self.assertEqual([(entry["name"], entry["vendor"]) for entry in devices],
                         [("adreno GPU", None), ("Arm Mali", "Arm")])

    def test_panthor_is_timed_by_its_nanoseconds_and_not_its_cycles(self):
        write_tree(self.dir / "sys/class/devfreq/fb000000.gpu",
                   {"cur_freq": 200000000, "device/drm/renderD128/dev": ""})
        text = "drm-client-id:\t4\ndrm-engine-panthor:\t{} ns\ndrm-cycles-panthor:\t{}"
        self.add_process(1, descriptors=[("renderD128", text.format(0, 0))])
        daemon = self.serve("sensors.interval=1s")
        self.reading(daemon)
        self.add_process(1, descriptors=[("renderD128", text.format(10**12, 1000))])
        self.assertHas(self.reading(daemon, lambda entry: entry["utilization_ratio"]),
                       utilization_ratio=1)

    def test_a_card_on_a_driver_that_is_not_read_is_named(self):
        self.add_pci("0000:01:00.0", "0x1002", "radeon", {})
        self.add_pci("0000:02:00.0", "0x10de", "nouveau", {})
        self.add_pci("0000:03:00.0", "0x10de", "vfio-pci", {})
        self.add_pocl()
        daemon = self.watch()
        self.assertEqual(
            [(found["code"], found["message"]) for found in daemon.get("/devices")["problems"]],
            [("unsupported_driver", f"the card at {address} is on the {module} driver, whose "
              "sensors are not read")
             for address, module in (("0000:01:00.0", "radeon"), ("0000:02:00.0", "nouveau"))])
        self.assertEqual(daemon.children("sampler"), [])

    def test_a_battlemage_has_its_real_power_its_limit_and_every_fan(self):
        card = self.add_pci("0000:01:00.0", "0x8086", "xe", {
            f"hwmon/hwmon0/{name}": value for name, value in {
                "energy1_input": 0, "energy2_input": 29000000, "power1_cap": 190000000,
                "fan1_input": 0, "fan2_input": 418, "fan3_input": 0, "temp2_input": 46000,
                "temp2_crit": 100000}.items()})
        daemon = self.watch()
        self.assertHas(self.reading(daemon), energy_joules_total=29, power_limit_watts=190,
                       fan_speed_rpm={"0": 0, "1": 418, "2": 0},
                       temperature_limit_celsius={"gpu": 100})
        write_tree(card, {"hwmon/hwmon0/energy2_input": 33000000})
        self.reading(daemon, lambda entry: entry["power_peak_watts"])

    def test_amd_has_its_printed_serial_and_no_sensor_that_is_not_fitted(self):
        self.add_amd(**{"serial_number": "692251001124", "product_number": "102-G30211",
                        "hwmon/hwmon7/temp3_input": 0,
                        "hwmon/hwmon7/power1_cap_default": 130000000})
        self.assertHas(self.reading(self.watch()), serial="692251001124", unique_id="a1b2",
                       part_number="102-G30211", power_limit_default_watts=130,
                       temperature_celsius={"gpu": 45, "junction": 51.5})

    def test_amd_errors_in_aca_files_and_bad_pages(self):
        card = self.add_amd(**{
            "ras/aca_umc": "ue: 7\nce: 1\nde: 2", "ras/aca_sdma": "ue: 0\nce: 3\nde: 0",
            "ras/gpu_vram_bad_pages": "\n".join(f"0x0000000{page} : 0x00001000 : {state}"
                                                for page, state in enumerate("RRRPF"))})
        daemon = self.watch()
        # A block that has a file of each kind counts once.
        self.assertHas(self.reading(daemon),
                       ecc_errors_total={"correctable": 10, "uncorrectable": 1, "deferred": 9},
                       bad_pages={"retired": 3, "pending": 1, "unreservable": 1})
        for path in card.glob("ras/*_err_count"):
            path.unlink()
        self.assertHas(self.reading(self.watch()),
                       ecc_errors_total={"correctable": 4, "uncorrectable": 7, "deferred": 2})

    def test_a_card_whose_sensors_fail_or_give_511_degrees_is_unreadable(self):
        card = self.add_amd()
        intel = self.add_pci("0000:02:00.0", "0x8086", "i915", {"drm/card0/gt_act_freq_mhz": 300})
        daemon = self.watch()
        self.reading(daemon, lambda entry: entry["up"], 1)
        silent = {name: "" for name in AMD if "_input" in name or "average" in name
                  or name == "gpu_busy_percent"}
        for change in (silent, {"hwmon/hwmon7/temp1_input": 511000}):
            write_tree(card, change)
            self.assertHas(self.reading(daemon, lambda entry: not entry["up"]), serial="a1b2",
                           failure="unreadable", temperature_celsius=None)
            daemon = self.watch()
            self.assertHas(self.reading(daemon), up=False)
            write_tree(card, AMD)
            self.assertHas(self.reading(daemon, lambda entry: entry["up"]), failure=None)
        write_tree(intel, {"drm/card0/gt_act_freq_mhz": ""})
        self.reading(daemon, lambda entry: entry["failure"] == "unreadable", 1)

    def test_a_model_in_the_hosts_memory_makes_an_idle_gpu_busy(self):
        self.add_driver(driver(device(bus=1), device(bus=2)))
        self.add_amd(mem_info_gtt_total=96 * 1024 * MIB, mem_info_gtt_used=40 * 1024 * MIB,
                     gpu_busy_percent=0)
        self.add_pci("0000:02:00.0", "0x8086", "i915",
                     {"drm/card0/gt_act_freq_mhz": 0, "drm/renderD129/dev": ""})
        self.add_process(1, descriptors=[
            ("renderD129", "drm-client-id:\t4\ndrm-total-system0:\t40960 MiB")])
        daemon = self.serve("bench.max_parallel=2")
        for result in daemon.finish(daemon.submit("pi", "gpus", n=1000, seconds=0))["results"]:
            self.assertStatus(result, "device_busy")
            self.assertIn("40960 MiB of the host's memory", result["message"])
