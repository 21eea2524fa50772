"""What NVML says of a card's health, and of cards that fail or move."""
from fake_opencl import GPU
from fake_sensors import SensorTest, sound_card, write_tree
from machine import eventually

COMPLETED, IN_PROGRESS = 3, 2
SENSORS = ("UtilizationRates", "Temperature", "PowerUsage", "ClockInfo")


class NvmlHealth(SensorTest):
    def readings(self, *changes):
        """The entries of one card for each set of changes."""
        self.add_nvml(*(sound_card(bus, **change) for bus, change in enumerate(changes, 1)))
        daemon = self.watch()
        return eventually(lambda: len(found := daemon.get("/sensors")["sensors"]) == len(changes)
                          and found)

    def test_wear_repairs_and_what_a_vendor_asks_for(self):
        worn, plain = self.readings({
            "FieldValues": {230: 2}, "SramEccErrorStatus": 1, "UnrepairableMemoryFlag_v1": 1,
            "RepairStatus": [1, 0], "RowRemapperHistogram": [2550, 4, 3, 2, 1],
            "RetiredPages": [60, 3], "PowerManagementDefaultLimit": 650000,
            "BoardPartNumber": "692-2G520", "InforomImageVersion": "G520.0200",
            "GspFirmwareVersion": "580.1"}, {})
        expected = {
            "recovery_action": 2, "sram_threshold_exceeded": 1, "memory_unrepairable": 1,
            "repair_pending": {"channel": 1, "tpc": 0}, "power_limit_default_watts": 650,
            "spare_row_banks": {"max": 2550, "high": 4, "partial": 3, "low": 2, "none": 1},
            "retired_pages_total": {"correctable": 60, "uncorrectable": 3},
            "part_number": "692-2G520", "inforom_version": "G520.0200", "gsp_firmware": "580.1"}
        self.assertHas(worn, unique_id="1234abcd-1234-abcd-1234-abcdef123401", **expected)
        self.assertHas(plain, **dict.fromkeys(expected))

    def test_the_recovery_action_is_a_state_that_clears_itself(self):
        fake = self.add_nvml(sound_card(1, FieldValues={230: 1}))
        daemon = self.watch()
        self.assertHas(self.reading(daemon), recovery_action=1)
        fake.set(cards=[sound_card(1, FieldValues={230: 0})])
        self.reading(daemon, lambda entry: entry["recovery_action"] == 0)

    def test_the_inforom_is_validated_once_the_first_round_is_out_of_the_way(self):
        fake = self.add_nvml(sound_card(1, abort="ValidateInforom"),
                             sound_card(2, errors={"InforomImageVersion": 14}))
        daemon = self.serve("sensors.interval=1h")
        self.assertHas(self.reading(daemon, position=1), inforom_corrupt=1)
        self.assertHas(self.reading(daemon), up=True, inforom_corrupt=None)
        fake.set(cards=[sound_card(1, ValidateInforom=14), sound_card(2, ValidateInforom=0)])
        daemon = self.watch()
        self.reading(daemon, lambda entry: entry["inforom_corrupt"] == 1)
        self.reading(daemon, lambda entry: entry["inforom_corrupt"] == 0, 1)

    def test_an_inactive_link_is_down_and_a_sleeping_one_is_not(self):
        found = self.readings(
            {"NvLinkState": [1, None, 0, 1]},
            {"NvLinkState": [1, 1], "FieldValues": {91: 3}},
            {"NvLinkState": [0, 0], "FieldValues": {165: [2, 0]}},
            {"NvLinkState": [1, 1], "FieldValues": {221: [0, 7], 215: [1, 0]}},
            {})
        self.assertEqual([entry["nvlink_up"] for entry in found],
                         [{"0": 1, "1": 0, "2": 0, "3": 1}, {"0": 1, "1": 1, "2": 0},
                          {"0": 1, "1": 0}, {"0": 1, "1": 1}, None])
        self.assertHas(found[3], nvlink_errors_total={"0": 0, "1": 7},
                       nvlink_recoveries_total={"0": 1, "1": 0})

    def test_the_fabric(self):
        # The state, status, health mask and summary; then ready, failed and degraded.
        cases = [({"GpuFabricInfoV": info}, expected) for info, expected in [
            ([0, 0, 0, 0], [None, None, None]),
            ([COMPLETED, 3, 0, 0], [None, None, None]),
            ([IN_PROGRESS, 999, 0, 0], [0, None, None]),
            ([COMPLETED, 0, 0xaa, 1], [1, 0, 0]),
            ([COMPLETED, 10, 0, 0], [1, 1, None]),
            ([COMPLETED, 0, 0, 2], [1, 1, 0]),
            ([COMPLETED, 0, 0, 3], [1, 0, 1])]]
        cases += [
            ({"GpuFabricInfoV": [COMPLETED, 0, 0x11], "fabric_version": 2}, [1, 1, 1]),
            ({"GpuFabricInfo": [COMPLETED, 10], "errors": {"GpuFabricInfoV": 13}}, [1, 1, None])]
        found = self.readings(*(change for change, _ in cases))
        self.assertEqual([[entry[f"fabric_{name}"] for name in ("ready", "failed", "degraded")]
                          for entry in found], [expected for _, expected in cases])

    def test_a_card_that_gives_errors_for_its_readings_is_down_with_the_reason(self):
        cases = [
            ({"failing": 16}, "down", "reset_required"),
            ({"errors": {"Temperature": 16}}, "down", "reset_required"),
            ({"failing": 999}, "down", "unreadable"),
            ({"errors": dict.fromkeys(SENSORS[:3], 999)}, "down", "unreadable"),
            ({"failing": 3}, "down", None),
            ({"errors": {"PowerUsage": 999}}, "up", None),
            ({"errors": dict.fromkeys(SENSORS[1:], 3)}, "up", None)]
        found = self.readings(*(case[0] for case in cases))
        self.assertEqual([(entry["state"], entry["failure"]) for entry in found],
                         [case[1:] for case in cases])

    def test_a_failed_card_keeps_its_identity_and_comes_back(self):
        fake = self.add_nvml(sound_card(1))
        daemon = self.watch()
        before = self.reading(daemon)
        fake.set(cards=[sound_card(1, failing=16, errors={"UUID": 16, "PciInfo_v3": 16})])
        self.assertHas(self.reading(daemon, lambda entry: not entry["up"]), serial="S1",
                       failure="reset_required", unique_id=before["unique_id"])
        fake.set()
        self.assertHas(self.reading(daemon, lambda entry: entry["up"]), failure=None,
                       clock_max_hertz=before["clock_max_hertz"])

    def test_a_card_that_cannot_be_opened_is_a_problem_and_a_refused_one_is_not(self):
        fake = self.add_nvml(sound_card(1), sound_card(2, unopenable=999))
        daemon = self.watch()
        self.assertIn("GPU 1 cannot be opened: error 999",
                      daemon.problems()["sensors_failed"]["message"])
        self.assertEqual(daemon.health()["status"], "faulty")
        fake.set(cards=[sound_card(1), sound_card(2, unopenable=4)])
        eventually(lambda: "sensors_failed" not in daemon.problems())
        self.assertEqual([entry["device"] for entry in daemon.get("/sensors")["sensors"]], [GPU])

    def test_a_card_that_moves_leaves_no_ghost(self):
        def slots():
            return sorted((entry["device"][9:11], entry["serial"], entry["up"])
                          for entry in daemon.get("/sensors")["sensors"])

        def move(card, bus):
            return {**card, "PciInfo_v3": sound_card(bus)["PciInfo_v3"]}
        first, second = sound_card(1), sound_card(2)
        fake = self.add_nvml(first, second)
        daemon = self.watch()
        for one, two in ((1, 2), (2, 1), (3, 1), (2, 3)):
            fake.set(cards=[move(first, one), move(second, two)])
            expected = sorted([(f"0{one}", "S1", True), (f"0{two}", "S2", True)])
            eventually(lambda: slots() == expected)
        self.assertPromtoolClean(daemon)

    def test_another_card_in_the_slot_starts_with_no_xids(self):
        fake = self.add_nvml(sound_card(1))
        daemon = self.watch()
        self.reading(daemon)
        fake.set(xids=[[0, 13]])
        self.reading(daemon, lambda entry: entry["xid_errors_total"])
        fake.set(cards=[sound_card(2, PciInfo_v3="00000000:01:00.0")], driver_version="9.9")
        self.assertHas(self.reading(daemon, lambda entry: entry["serial"] == "S2"),
                       xid_errors_total=None)
        self.assertEqual(daemon.get(f"/devices/{GPU}")["driver_version"], "9.9")

    def test_a_gpu_with_no_pcie_link_has_no_link_readings(self):
        chip, slow = self.readings(
            {"CurrPcieLinkGeneration": 1, "MaxPcieLinkGeneration": 1, "CurrPcieLinkWidth": 1},
            {"CurrPcieLinkGeneration": 1, "CurrPcieLinkWidth": 1})
        self.assertHas(chip, up=True, pcie_generation=None, pcie_generation_max=None,
                       pcie_width_lanes=None, pcie_width_max_lanes=None)
        self.assertHas(slow, pcie_generation=1, pcie_width_lanes=1, pcie_width_max_lanes=16)

    def test_a_guest_is_known_by_nvml_or_by_the_processor(self):
        found = self.readings(*({"VirtualizationMode": mode} for mode in (0, 1, 2, 3)), {})
        self.assertEqual([entry["guest"] for entry in found], [0, 1, 1, 0, None])
        self.add_pci("0000:09:00.0", "0x1002", "amdgpu", {"gpu_busy_percent": 0})
        for flags, expected in (("fpu hypervisor sse", [1] * 6), ("fpu sse", [0, 1, 1, 0, 0, 0])):
            write_tree(self.dir / "proc", {"cpuinfo": f"processor\t: 0\nflags\t\t: {flags}\n"})
            entries = sorted(self.watch().get("/sensors")["sensors"], key=lambda e: e["device"])
            self.assertEqual([entry["guest"] for entry in entries], expected)

    def test_pcie_errors_come_from_sysfs_for_every_vendor(self):
        counters = {"aer_dev_correctable": "RxErr 2\nBadTLP 3\nTOTAL_ERR_COR 5",
                    "aer_dev_nonfatal": "TOTAL_ERR_NONFATAL 1",
                    "aer_dev_fatal": "TOTAL_ERR_FATAL 0"}
        self.add_nvml(sound_card(1))
        write_tree(self.nvidia, counters)
        self.add_pci("0000:02:00.0", "0x1002", "amdgpu", {"gpu_busy_percent": 0, **counters})
        self.add_pci("0000:03:00.0", "0x8086", "xe", {"tile0/gt0/freq0/act_freq": 0, **counters})
        self.assertEqual(
            [entry["pcie_errors_total"] for entry in self.watch().get("/sensors")["sensors"]],
            [{"correctable": 5, "nonfatal": 1, "fatal": 0}] * 3)
