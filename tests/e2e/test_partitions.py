"""Which card each listing is, where drivers give addresses that are shared or do not exist."""
import struct

from fake_opencl import GPU, device, driver, one_gpu
from fake_sensors import MIB, SensorTest, sound_card

MI300A = [f"pci-000{domain}-02-00-0" for domain in range(4)]


def rocm_device(bus, function=0):
    """AMD's OpenCL gives an address with no domain."""
    return device(extensions="cl_khr_fp64 cl_amd_device_attribute_query", vendor_id=0x1002,
                  amd_topology=struct.pack("I17x3B", 1, bus, 0, function))


class Partitions(SensorTest):
    def add_instinct(self, address, busy=0, mode="SPX"):
        self.add_pci(address, "0x1002", "amdgpu", {
            "gpu_busy_percent": busy, "current_compute_partition": mode, "unique_id": address})

    def listings(self, daemon):
        return [(entry["id"], entry["same_as"]) for entry in daemon.get("/devices")["devices"]
                if entry["platform_id"]]

    def statuses(self, daemon):
        job = daemon.finish(daemon.submit("pi", "gpus", n=1000, seconds=0))
        return {result["device"]: result["status"] for result in job["results"]}

    def test_four_cards_that_differ_only_in_their_domain(self):
        self.add_driver(driver(*[rocm_device(2)] * 4))
        self.add_driver(driver(*[device(bus=2)] * 4, name="rusticl"), "second")
        for domain in range(4):
            self.add_instinct(f"000{domain}:02:00.0", busy=90 if domain == 2 else 0)
        daemon = self.watch("bench.max_parallel=4")
        self.assertEqual(self.listings(daemon), [(card, None) for card in MI300A]
                         + [(f"{card}-rusticl", card) for card in MI300A])
        self.assertEqual([entry["device"] for entry in daemon.get("/sensors")["sensors"]], MI300A)
        self.assertEqual(self.statuses(daemon),
                         dict(zip(MI300A, ["ok", "ok", "device_busy", "ok"])))

    def test_one_listing_of_several_such_cards_is_not_guessed_at(self):
        self.add_driver(driver(rocm_device(2), rocm_device(5)))
        for address in ("0000:02:00.0", "0001:02:00.0", "0003:05:00.0"):
            self.add_instinct(address)
        self.assertEqual(self.listings(self.watch()),
                         [("fake-gpu-0", None), ("pci-0003-05-00-0", None)])

    def test_two_listings_of_one_platform_are_never_one_device(self):
        self.add_driver(driver(device(bus=1), device(bus=1)), "a")
        self.add_driver(driver(device(bus=1), device(bus=1), name="rusticl"), "b")
        self.assertEqual(self.listings(self.serve()),
                         [(GPU, None), (f"{GPU}-2", None), (f"{GPU}-rusticl", GPU),
                          (f"{GPU}-2-rusticl", f"{GPU}-2")])

    def test_a_partition_has_its_cards_busy_guard(self):
        self.add_driver(driver(*(rocm_device(bus, part) for bus in (1, 2) for part in (0, 1))))
        self.add_instinct("0000:01:00.0", busy=90, mode="DPX")
        self.add_instinct("0000:02:00.0", mode="DPX")
        daemon = self.watch("bench.max_parallel=4")
        self.assertEqual([(entry["device"], entry["partition_mode"])
                          for entry in daemon.get("/sensors")["sensors"]],
                         [(GPU, "dpx"), ("pci-0000-02-00-0", "dpx")])
        self.assertEqual(self.statuses(daemon),
                         {GPU: "device_busy", "pci-0000-01-00-1": "device_busy",
                          "pci-0000-02-00-0": "ok", "pci-0000-02-00-1": "ok"})

    def test_a_mig_card_is_busy_unless_it_is_seen_to_be_empty(self):
        def mig_card(bus, used_mib, errors):
            parts = [{"GpuInstanceId": number, "ComputeInstanceId": 0,
                      "MemoryInfo_v2": [1024 * MIB, 0, used * MIB]}
                     for number, used in enumerate(used_mib)]
            return sound_card(bus, MigMode=1, mig=parts,
                              errors={"UtilizationRates": 3, "MemoryInfo_v2": 4, **errors})
        self.add_driver(driver(*(device(bus=bus) for bus in (1, 2, 3))))
        self.add_nvml(mig_card(1, [20], {"ComputeRunningProcesses_v3": 4}),
                      mig_card(2, [20, 700], {}), mig_card(3, [20] * 7, {}))
        self.assertEqual(list(self.statuses(self.watch("bench.max_parallel=3")).values()),
                         ["device_busy", "device_busy", "ok"])

    def test_switching_mig_on_is_seen(self):
        self.add_driver(one_gpu())
        fake = self.add_nvml(sound_card(1))
        daemon = self.watch()
        self.assertHas(self.reading(daemon), partition_mode=None)
        fake.set(cards=[sound_card(1, MigMode=1)])
        self.assertHas(self.reading(daemon, lambda entry: entry["partition_mode"]), device=GPU,
                       partition_mode="mig", unique_id="1234abcd-1234-abcd-1234-abcdef123401")
