"""Naming devices as other tools print them, alone and in lists, in every route."""
from urllib.parse import quote

from fake_opencl import device, driver
from fake_sensors import SensorTest, sound_card
from machine import eventually

UUID = "1234abcd-1234-abcd-1234-abcdef1234"
BROKEN = {"RemappedRows": [0, 1, 0, 1]}


def ids(*buses):
    return [f"pci-0000-{bus:02x}-00-0" for bus in buses]


class Selectors(SensorTest):
    def test_each_form_names_the_same_card_in_every_route(self):
        # OpenCL lists them in another order than NVML does, and not the one at bus 12.
        self.add_driver(driver(*(device(bus=bus) for bus in (11, 1, 10)), device("cpu")))
        self.add_nvml(*(sound_card(bus) for bus in (10, 11, 12)))
        daemon = self.serve()

        def picked(selector):
            query = f"?device={quote(selector)}"
            found = [[entry[key] for entry in daemon.get(route + query)[name]]
                     for route, name, key in [("/devices", "devices", "id"),
                                              ("/health", "devices", "id"),
                                              ("/sensors", "sensors", "device")]]
            self.assertEqual([sorted(each) for each in found[1:]], [sorted(found[0])] * 2, selector)
            return sorted(found[0])
        for selector in ["1", "0b:00.0", "0000:0b:00.0", "00000000:0B:00.0", "PCI:0000:0b:00",
                         f"GPU-{UUID}0b", f"gpu-{UUID}0B".upper(), f"{UUID}0b", "S11", "s11",
                         "nvidia17", "gpu:0", ids(11)[0].upper(), " 1 "]:
            self.assertEqual(picked(selector), ids(11))
            self.assertEqual(daemon.get(f"/devices/{quote(selector.strip())}")["index"], 1)
        for selector in ["0,1", "0-1", "1, S10, 1", f"GPU-{UUID}0a\nGPU-{UUID}0b\n"]:
            self.assertEqual(picked(selector), ids(10, 11))
        self.assertEqual([(entry["id"], entry["index"]) for entry in
                          daemon.get("/devices")["devices"] if entry["id"][:3] == "pci"],
                         list(zip(ids(11, 1, 10, 12), [1, 3, 0, 2])))
        self.assertEqual(daemon.get("/health?device=2")["devices"][0]["serial"], "S12")
        for selector, cause in [("4", "'4'"), ("0-4", "'0-4'"), ("1-0", "'1-0'"), ("0,", "comma"),
                                ("0,,1", "comma"), ("", "empty"), ("1:0b:00.0", "'1:0b:00.0'"),
                                ("9" * 30, "'999"), ("0-" + "9" * 30, "'0-999")]:
            for route in ("/devices", "/health", "/sensors", "/baselines"):
                self.assertRefused(daemon.request("GET", f"{route}?device={selector}"), 400, cause)
        for selector in ("2", "1-2"):
            self.assertRefused(daemon.request("POST", "/bench", {"device": selector}), 400,
                               f"'{selector}' matches no device that OpenCL can run on")

    def test_a_list_is_cleared_whole_or_not_at_all(self):
        self.add_nvml(*(sound_card(bus) for bus in (1, 2, 3)))
        daemon = self.watch()
        daemon.health()
        self.log_kernel(*(f"NVRM: Xid (PCI:0000:{bus:02x}:00): 64, pid=1" for bus in (1, 2, 3)))

        def faulty():
            return [entry["id"] for entry in daemon.health()["devices"] if entry["reasons"]]
        eventually(lambda: faulty() == ids(1, 2, 3))
        refused = self.clvitals("clear", "--device", "0", "--device", "7")
        self.assertEqual((refused.returncode, faulty()), (2, ids(1, 2, 3)))
        self.assertIn("'7'", refused.stderr)
        self.assertRefused(daemon.request("DELETE", f"/health/{'0,' * 2047}12"), 414, "shorter")
        cleared = self.clvitals("clear", "--device", f"GPU-{UUID}01,GPU-{UUID}03")
        self.assertEqual((cleared.returncode, faulty()), (0, ids(2)), cleared.stderr)

    def test_a_replaced_cards_serial_does_not_name_the_new_card(self):
        nvml = self.add_nvml(sound_card(1), sound_card(2))
        self.clvitals("check")
        nvml.set(cards=[sound_card(1, Serial="NEW", UUID=f"GPU-{UUID}ff", **BROKEN)])
        daemon = self.serve()
        self.assertRefused(daemon.request("DELETE", "/health/S1"), 404, "'S1'")
        self.assertEqual([entry["id"] for entry in
                          daemon.get("/health?strict=false&device=S2")["devices"]], ids(2))
