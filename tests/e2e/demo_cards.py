"""A machine of fake cards from three vendors, whose readings move. The second card is unwell."""
import math
import time

from fake_opencl import device, driver
from fake_sensors import MIB, sound_card, write_tree

KINDS = ["NVIDIA", "NVIDIA", "AMD", "Intel"]
DRIVERS = {"AMD": ("0x1002", "amdgpu"), "Intel": ("0x8086", "i915")}
UNWELL = 1
# Near the ceilings of one compute unit at 1,980 MHz, a 64-bit bus and a Gen5 x16 link.
PACE = {"chains": 4.0e-7, "stream_copy": 8.4e-10, "stream_write": 4e-10, "stream_read": 1.6e-9,
        "gemm_tiled": 1.6e-7, "*": 2e-9, "launch": 2e-5, "byte": 1 / 54e9}
LINK = {"current_link_speed": "32.0 GT/s PCIe", "max_link_speed": "32.0 GT/s PCIe",
        "current_link_width": 16, "max_link_width": 16}


def wave(number, period_s, time_s=None):
    """From 0 to 1, and out of step with the other cards."""
    angle = 2 * math.pi * (time_s or time.time()) / period_s + 2.4 * number
    return 0.5 + 0.35 * math.sin(angle) + 0.15 * math.sin(3.7 * angle)


class DemoCards:
    def __init__(self, machine, count=4, name="Fake {} card (demo)"):
        self.machine = machine
        self.kinds = [KINDS[number % len(KINDS)] for number in range(count)]
        self.names = [name.format(kind) for kind in self.kinds]
        self.hot = False
        self.icd = machine.add_driver(driver(
            *map(self.listing, range(count)), name="Fake", pace=PACE, timestamp_factor=0))
        self.nvml = machine.add_nvml()
        self.directories = {
            number: machine.add_pci(f"0000:{number + 1:02x}:00.0",
                                    *DRIVERS[kind],
                                    {**LINK, f"drm/renderD{128 + number}/dev": ""})
            for number, kind in enumerate(self.kinds) if kind != "NVIDIA"}
        machine.add_process(1)
        self.move()

    def listing(self, number):
        nvidia = {"nv_major": 9, "nv_minor": 0,
                  "extensions": "cl_khr_fp64 cl_khr_pci_bus_info cl_nv_device_attribute_query"}
        return device(bus=number + 1, name=self.names[number], vendor=f"Fake {self.kinds[number]}",
                      compute_units=1, memory=32 * MIB, max_alloc=4 * MIB, unified=0, clock=1980,
                      driver_version="1.0-fake",
                      **(nvidia if self.kinds[number] == "NVIDIA" else {}))

    def nvidia(self, number):
        load, hot = wave(number, 47), self.hot and number == UNWELL
        clock = 1100 + 120 * wave(number, 13) if hot else 1980
        return sound_card(
            number + 1, Name=self.names[number], UtilizationRates=[95 * load, 40 * load],
            MemoryInfo_v2=[32 * MIB, 0, (3 + 6 * wave(number, 110)) * MIB], MemoryBusWidth=64,
            Temperature=[(89 if hot else 48) + (4 if hot else 16) * wave(number, 90)],
            PowerUsage=90000 + 400000 * load, ClockInfo=[clock, clock, 2619, 1545],
            CurrentClocksThrottleReasons=0x20 if hot else 0)

    def move(self):
        """Writes the next readings. Only the NVIDIA cards, whose empty process lists prove them
        idle, show enough load to look busy."""
        self.nvml.set(cards=[self.nvidia(number) for number, kind in enumerate(self.kinds)
                             if kind == "NVIDIA"])
        for number, directory in self.directories.items():
            load, hwmon = wave(number, 31), "hwmon/hwmon0/"
            files = {hwmon + "temp1_input": int(41000 + 12000 * wave(number, 80))}
            if self.kinds[number] == "AMD":
                files.update({
                    "product_name": self.names[number], "gpu_busy_percent": int(20 * load),
                    "mem_info_vram_total": 32 * MIB,
                    "mem_info_vram_used": int((4 + 3 * load) * MIB),
                    hwmon + "temp1_crit": 100000, hwmon + "power1_average": int(3e7 + 6e7 * load),
                    hwmon + "freq1_input": int(1.5e9 + 6e8 * load), hwmon + "freq2_input": 10**9})
            else:
                files.update({hwmon + "energy1_input": int(35e6 * (time.time() % 1e6 + load)),
                              "drm/card0/gt_act_freq_mhz": int(900 + 1000 * load)})
                self.machine.add_process(100 + number, descriptors=[(
                    f"renderD{128 + number}",
                    "drm-client-id:\t1\ndrm-total-local0:\t6 MiB\n"
                    f"drm-engine-render:\t{int(1e8 * (time.time() % 1e6 + 2 * load))} ns")])
            write_tree(directory, files)

    def overheat(self):
        self.hot = True
        self.icd.set(slowness=[1.7 if number == UNWELL else 1.01
                               for number in range(len(self.kinds))])

    def make_history(self, daemon, checks=2):
        """Sets the baselines, and then has one card overheat."""
        for turn in range(checks):
            if turn == checks - 1:
                self.overheat()
            job_id = daemon.submit("check", "gpus")
            while not daemon.get(f"/jobs/{job_id}?wait=0.2")["finished_at"]:
                self.move()
