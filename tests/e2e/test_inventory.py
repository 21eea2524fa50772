import json
import shutil
import subprocess
import time

from clinfo_compare import compare_all
from fake_opencl import GPU, Error, device, driver, one_gpu
from machine import POCL, Fake, MachineTest, eventually


class Inventory(MachineTest):
    def ids(self, daemon):
        return [entry["id"] for entry in daemon.get("/devices")["devices"]]

    def test_every_property_of_pocl_equals_clinfos(self):
        self.add_pocl()
        self.env["POCL_MEMORY_LIMIT"] = "1"  # or it follows the machine's memory, which may grow
        raw = subprocess.check_output(["clinfo", "--raw"], env=self.env, text=True)
        daemon = self.serve()
        agreed, differences = compare_all(raw, {"platforms": [daemon.get("/platforms/pocl")],
                                                "devices": [daemon.get(f"/devices/{POCL}")]})
        self.assertEqual(differences, [])
        self.assertGreater(agreed, 100)

    def test_summaries_and_default(self):
        self.add_pocl()
        self.add_driver(driver(device("accelerator"), device(bus=1)))
        daemon = self.serve()
        page = daemon.get("/devices")
        self.assertEqual([(d["id"], d["type"], d["default"]) for d in page["devices"]],
                         [(GPU, "gpu", True), (POCL, "cpu", False),
                          ("fake-accelerator-0", "accelerator", False)])
        self.assertEqual(page["problems"], [])
        self.assertNotIn("properties", page["devices"][0])
        fake, pocl = daemon.get("/platforms")["platforms"]
        self.assertEqual((fake["default"], pocl["default"]), (True, False))
        self.assertEqual(fake["devices_by_type"], {
            "gpu": [GPU], "cpu": [], "accelerator": ["fake-accelerator-0"], "custom": [],
            "default": ["fake-accelerator-0"], "all": [GPU, "fake-accelerator-0"]})
        self.assertIn("cl_khr_icd", pocl["extensions"])
        eventually(lambda: not daemon.children("probe"))

    def test_no_driver_is_an_empty_list_and_a_hint(self):
        daemon = self.serve()
        self.assertEqual(daemon.get("/platforms")["platforms"], [])
        self.assertIn("pocl-opencl-icd", daemon.problems()["no_platform"]["hint"])
        self.assertRefused(daemon.request("POST", "/bench"), 400, "no device")

    def test_empty_and_missing_drivers_leave_the_others(self):
        self.add_pocl()
        self.add_driver(driver(name="Empty"), "empty")
        self.add_driver(one_gpu(no_platform=True), "none")
        (self.vendors / "gone.icd").write_text("libnot-installed.so.1\r\n")
        (self.vendors / "blank.icd").write_text("\n")
        daemon = self.serve()
        self.assertEqual(self.ids(daemon), [POCL])
        problems = daemon.problems()
        self.assertIn("libnot-installed.so.1", problems["driver_not_loaded"]["message"])
        self.assertIn("blank.icd", problems["bad_icd_file"]["message"])
        self.assertIn("none.icd", problems["driver_without_platform"]["message"])
        self.assertTrue("no_devices" in problems and all(p["hint"] for p in problems.values()))

    def test_a_driver_that_aborts_is_named_with_its_signal(self):
        self.add_pocl()
        self.add_driver(one_gpu(abort="clGetDeviceIDs"))
        daemon = self.serve()
        self.assertEqual(self.ids(daemon), [POCL])
        self.assertRegex(daemon.problems()["driver_crashed"]["message"], r"fake\.icd.*signal 6")

    def test_a_driver_that_hangs_is_given_up_on(self):
        self.add_pocl()
        self.add_driver(one_gpu(hang="clGetDeviceIDs"))
        daemon = self.serve("inventory.probe_timeout=9s")
        self.assertEqual(daemon.get("/healthz"), {"status": "ok"})
        eventually(lambda: daemon.children("probe"), 5)
        self.assertEqual(self.ids(daemon), [POCL])
        self.assertIn("driver_slow", daemon.problems())
        eventually(lambda: daemon.get("/healthz") and "driver_timed_out" in daemon.problems())
        self.assertEqual((self.ids(daemon), daemon.children("probe")), ([POCL], []))

    def test_a_slow_driver_is_added_when_it_answers(self):
        fake = self.add_driver(one_gpu(delay={"clGetDeviceIDs": 6}))
        daemon = self.serve()
        self.assertEqual(self.ids(daemon), [])
        fake.set(delay={})
        eventually(lambda: self.ids(daemon) == [GPU] and not daemon.problems())

    def test_a_failed_query_is_that_propertys_error_alone(self):
        self.add_driver(driver(device(bus=1, compute_units=Error(-30), vendor=Error(-30))))
        daemon = self.serve()
        entry = daemon.get(f"/devices/{GPU}")
        self.assertEqual(entry["property_errors"], {
            "CL_DEVICE_MAX_COMPUTE_UNITS": "CL_INVALID_VALUE (-30)",
            "CL_DEVICE_VENDOR": "CL_INVALID_VALUE (-30)"})
        self.assertEqual((entry["compute_units"], entry["vendor"], entry["name"]),
                         (None, None, "Fake GPU"))
        self.assertNotIn("CL_DEVICE_VENDOR", entry["properties"])
        self.assertFalse([s for s in daemon.metrics() if "compute_units" in s])
        self.assertStatus(daemon.bench("pi", n=1000), "ok")

    def test_a_drivers_text_stays_text(self):
        name = b'  \xf8\x88\x80\x80\x80 "G\\PU"\n\x1b[2J \xc3\xa9  \0\0junk\0'
        self.add_driver(driver(device(bus=1, name=name)))
        daemon = self.serve()
        clean = "\ufffd" * 5 + ' "G\\PU"  [2J \u00e9'
        self.assertEqual(daemon.get("/devices")["devices"][0]["name"], clean)
        self.assertIn('\\"G\\\\PU\\"', daemon.request("GET", "/metrics").text)
        self.assertPromtoolClean(daemon)
        self.assertIn(clean, self.clvitals("info").stdout)
        self.assertStatus(daemon.bench("pi", n=1000), "ok")

    def test_odd_numbers_are_shown_as_reported(self):
        self.add_driver(driver(device(bus=0x86, clock=0, memory=1 << 32, compute_units=0,
                                      max_alloc=5000000000000001)))
        daemon = self.serve()
        entry = daemon.get("/devices/pci-0000-86-00-0")
        self.assertEqual([entry[key] for key in ("max_clock_mhz", "global_memory_bytes",
                                                 "max_alloc_bytes", "pci_address")],
                         [0, 1 << 32, 5000000000000001, "0000:86:00.0"])
        self.assertEqual(entry["properties"]["CL_DEVICE_MAX_MEM_ALLOC_SIZE"], 5000000000000001)
        self.assertStatus(daemon.bench("fp32", repeats=1), "ok")

    def test_ids_follow_the_card_and_not_the_order_or_the_name(self):
        topology = bytes([1, 0, 0, 0] + [0] * 17 + [0x86, 0, 0])
        cards = [device(bus=1), device(bus=2), device(uuid=bytes(range(17, 33))),
                 device(extensions="cl_amd_device_attribute_query", amd_topology=topology),
                 device(extensions="cl_nv_device_attribute_query", nv_bus=0, nv_slot=6,
                        nv_domain=0)]
        fake = self.add_driver(driver(*cards))
        expected = [GPU, "pci-0000-02-00-0", "uuid-11121314-1516-1718-191a-1b1c1d1e1f20",
                    "pci-0000-86-00-0", "pci-0000-00-06-0"]
        self.assertEqual(self.ids(self.serve()), expected)
        fake.set(devices=cards[::-1])
        self.assertEqual(self.ids(self.serve()), expected[::-1])

    def test_twin_cpu_devices_have_their_own_ids(self):
        self.add_pocl()
        self.env["POCL_DEVICES"] = "pthread pthread"
        self.assertEqual(self.ids(self.serve()), [POCL, "pocl-cpu-1"])

    def test_a_library_registered_twice_is_listed_once(self):
        fake = self.add_driver(one_gpu())
        (self.dir / "liblink.so").symlink_to(fake.path)
        shutil.copy(f"{fake.path}.json", self.dir / "liblink.so.json")
        self.env["OCL_ICD_FILENAMES"] = str(self.dir / "liblink.so")
        self.assertEqual(self.ids(self.serve()), [GPU])

    def test_a_vendors_library_with_no_icd_file_is_used_unless_the_user_chose(self):
        Fake("icd.so", self.dir / "libmali.so.1", one_gpu())
        self.assertEqual(self.ids(self.serve()), [])
        del self.env["OCL_ICD_VENDORS"]
        daemon = self.serve()
        eventually(lambda: GPU in self.ids(daemon))
        self.assertTrue([p for p in daemon.get("/devices")["problems"]
                         if p["code"] == "unregistered_driver" and "libmali" in p["message"]])

    def test_listing_and_scraping_create_no_context(self):
        self.add_driver(one_gpu(abort="clCreateContext"))
        daemon = self.serve()
        self.assertEqual((self.ids(daemon), daemon.problems()), ([GPU], {}))
        daemon.metrics()
        time.sleep(0.3)
        self.assertEqual(daemon.children("engine"), [])

    def test_info_prints_devices_properties_and_contexts(self):
        self.add_pocl()
        text = self.clvitals("info", "--all", "--contexts").stdout
        self.assertRegex(text, r"Memory +[\d.]+ GiB global")
        self.assertRegex(text, r"CL_DEVICE_TYPE +CL_DEVICE_TYPE_CPU")
        self.assertRegex(text, rf"Context of type cpu +{POCL}")
        contexts = json.loads(self.clvitals("info", "--json", "--contexts").stdout)[
            "platforms"][0]["contexts"]
        self.assertEqual(contexts["all"], {"devices": [POCL], "error": None})
        self.assertEqual(contexts["gpu"], {"devices": [], "error": "CL_DEVICE_NOT_FOUND (-1)"})
