"""Cards for the fake NVML (tests/fakes/nvml.c), and trees shaped like sysfs and procfs."""
import time

from machine import Fake, MachineTest, eventually

MIB = 1 << 20


def nvidia_card(bus, **changes):
    return {
        "PciInfo_v3": f"00000000:{bus:02X}:00.0", "Name": "Fake NVIDIA GPU", "MinorNumber": bus + 6,
        "UUID": f"GPU-1234abcd-1234-abcd-1234-abcdef1234{bus:02x}", "Serial": f"S{bus}",
        "UtilizationRates": [0, 0], "MemoryInfo_v2": [1024 * MIB, 16 * MIB, 0], "Temperature": [41],
        "TemperatureThreshold": [95, 92, 105], "PowerUsage": 71500, "EnforcedPowerLimit": 700000,
        "TotalEnergyConsumption": [123456, 0], "ClockInfo": [1410, 1400, 2619, 1275],
        "MaxClockInfo": [1980, 1980, 2619, 1545], "PerformanceState": 0,
        "CurrentClocksThrottleReasons": 0, "EncoderUtilization": 7, "DecoderUtilization": 29,
        "CurrPcieLinkGeneration": 4, "MaxPcieLinkGeneration": 5, "CurrPcieLinkWidth": 8,
        "MaxPcieLinkWidth": 16, "PcieReplayCounter": 3, "EccMode": 1,
        "TotalEccErrors": [1, 2, 3, 4],
        "RemappedRows": [5, 6, 1, 0], "MigMode": 0, "DisplayActive": 0,
        "FieldValues": {82: 47, 186: 72000, 74: 1500000000},
        "gpm": {1: 50, 2: 40, 5: 30, 10: 20, 20: 2, 21: 3},
        "ComputeRunningProcesses_v3": [], "GraphicsRunningProcesses_v3": [], **changes}


def sound_card(bus, **changes):
    """One with nothing wrong."""
    return nvidia_card(bus, **{
        "ClockInfo": [1980, 1980, 2619, 1545], "CurrPcieLinkGeneration": 5, "CurrPcieLinkWidth": 16,
        "TotalEccErrors": [1, 0, 3, 0], "RemappedRows": [1, 0, 0, 0], **changes})


def xid_line(bus, code, process="app"):
    return f"NVRM: Xid (PCI:0000:{bus:02x}:00): {code}, pid=2409, name={process}, Ch 0000000a"


def uuid_line(bus, card):
    """The driver writes it before the first Xid since a card was started or reset."""
    return f"NVRM: GPU at PCI:0000:{bus:02x}:00: {card['UUID']}"


def write_tree(root, files):
    """None stands for a file that cannot be read, even by root."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.mkdir()
        else:
            path.with_name(".draft").write_text(f"{content}\n" if content != "" else "")
            path.with_name(".draft").rename(path)


class SensorTest(MachineTest):
    def add_pci(self, address, vendor, driver, files):
        directory = self.dir / "sys/bus/pci/devices" / address
        write_tree(directory, {"class": "0x030000", "vendor": vendor, "device": "0x1234", **files})
        (directory / "driver").symlink_to(f"../../drivers/{driver}")
        return directory

    def add_nvml(self, *cards, **faults):
        self.nvidia = self.add_pci("0000:01:00.0", "0x10de", "nvidia", {})
        return Fake("nvml.so", self.dir / "libnvidia-ml.so.1", {"cards": cards, **faults})

    def add_process(self, pid, name="app", cgroup="0::/", descriptors=(), uid=0):
        """Each descriptor is the name of a device file, and the text of its fdinfo."""
        directory = self.dir / "proc" / str(pid)
        write_tree(directory, {"comm": name, "cgroup": cgroup,
                               "status": f"Name:\tapp\nUid:\t{uid}\t{uid}\t{uid}\t{uid}"})
        (directory / "fd").mkdir(exist_ok=True)
        for number, (node, text) in enumerate(descriptors):
            write_tree(directory, {f"fdinfo/{number}": text})
            if not (directory / f"fd/{number}").is_symlink():
                (directory / f"fd/{number}").symlink_to(f"/dev/dri/{node}")

    def log_kernel(self, *messages, facility=0):
        """Appends records to the kernel's log, in the format of /dev/kmsg."""
        sequence = self.kernel_log.read_text().count("\n")
        now_us = time.monotonic_ns() // 1000
        with open(self.kernel_log, "a") as log:
            log.writelines(f"{facility * 8 + 4},{sequence + place},{now_us},-;{message}\n"
                           for place, message in enumerate(messages))

    def watch(self, *settings):
        return self.serve("sensors.interval=100ms", *settings)

    def reading(self, daemon, condition=lambda entry: True, position=0):
        """Waits for a card's entry to meet the condition."""
        def look():
            entry = daemon.get("/sensors")["sensors"][position]
            return condition(entry) and entry
        return eventually(look)

    def assertHas(self, entry, **expected):
        self.assertEqual({key: entry[key] for key in expected}, expected)
