"""The screen, on real PoCL and Oclgrind, with defects planted through its source."""
import threading

from fake_opencl import device, driver, one_gpu
from fake_sensors import SensorTest, nvidia_card
from machine import ROOT

INJECTOR = "build/fakes/inject_source.so"
COMPILING = threading.Lock()
# From each family of the table that PoCL has, by the bits in their results.
KINDS = {
    32: """int32_multiply_high int8_dot_product bits_rotate int32_remainder fp32_add fp32_divide
        fp64_compare fp32_to_int32 special_exp2 special_native_cosine local_atomic_compare
        global_atomic_add register_file local_load l1_load""",
    64: "int64_divide fp64_multiply_add fp64_inverse_root l2_load",
    128: "local_load_wide",
}


class ScreenTest(SensorTest):
    def serve_with_injector(self, compute_units=8):
        """A CPU with as many units on any machine. tests/fakes/inject_source.c explains DEFECT."""
        self.add_driver(driver(device("cpu", compute_units=compute_units)))
        self.env.update(LD_PRELOAD=str(ROOT / INJECTOR), DEFECT=str(self.dir / "defect"))
        with COMPILING:  # so that PoCL compiles the spoiled kernels only once
            self.daemon = self.serve()
            self.assertStatus(self.screen(), "ok")

    def screen(self, defect="none 0 0 0 flip 1", **params):
        (self.dir / "defect").write_text(defect)
        return self.daemon.bench("screen", **{"seed": 1, "turns": 16, **params})

    def find(self, defect, pattern, **params):
        """Returns the first of the defects that were found."""
        result = self.screen(defect, **params)
        self.assertStatus(result, "wrong_result")
        self.assertEqual(result["details"]["pattern"], pattern, defect)
        self.result = result
        return result["details"]["defects"][0]


class Planted(ScreenTest):
    def test_a_defect_in_any_family_of_operations_is_named(self):
        self.serve_with_injector()
        cases = [(kind, bits) for bits, kinds in KINDS.items() for kind in kinds.split()]
        for i, (kind, bits) in enumerate(cases):
            unit, lane, bit = 3 * (i % 8) + 1, 7 * i % 16, (13 * i + 31) % bits
            found = self.find(f"{kind} {unit} {lane} {bit} flip 1 8", "one_unit", seed=i)
            self.assertHas(found, compute_unit=unit, lane=lane, kind=kind, values="results")
            self.assertEqual(int(found["expected"], 16) ^ int(found["got"], 16), 1 << bit)
            self.assertEqual({entry["compute_unit"] for entry in self.result["details"]["defects"]},
                             {unit})
            self.assertHas(self.result["details"], compute_units_tested=8, unit_ids="hardware")
            self.assertIn(f"compute unit {unit}, lane {lane}: {kind} gave {found['got']} and "
                          f"should give {found['expected']}", self.result["message"])

    def test_a_longer_run_finds_rarer_defects_and_says_how_to_replay_them(self):
        self.serve_with_injector()
        rare = "fp64_multiply 5 3 0 data 200"
        self.assertStatus(self.screen(rare, turns=2), "ok")
        found = self.find(rare, "one_unit", turns=2, seconds=60)
        self.assertIn("work-group 5, lane 3", self.result["message"])
        replay = self.result["details"]["replay"]
        self.assertEqual(self.find(rare, "one_unit", **replay), found)

        found = self.find("special_sine 4 9 0 time 100 8", "one_unit", seconds=60)
        self.assertHas(found, compute_unit=4, lane=9, kind="special_sine")
        self.assertEqual(self.find("fp32_root 2 1 0 set 1", "one_unit")["compute_unit"], 2)

    def test_only_an_error_that_every_unit_repeats_is_the_compilers(self):
        self.serve_with_injector()
        for defect in ("int32_add all 3 0 flip 1", "fp64_root all 3 0 data 10",
                       "special_log2 all 0 22 flip 1", "local_load all 2 9 flip 1"):
            self.assertEqual(self.find(defect, "every_unit", turns=128)["kind"], defect.split()[0])
        # The last bit of an approximate function is the device's to choose.
        self.assertStatus(self.screen("special_log2 all 0 0 flip 1"), "ok")

        for defect in ("int32_add 4 3 0 once 5 8", "int32_add 0 3 0 wander 1",
                       "int32_add all 3 0 time 4", "l2_content all 3 0 flip 1"):
            self.find(defect, "unclear")

    def test_on_one_unit_the_card_and_the_compiler_cannot_be_told_apart(self):
        self.serve_with_injector(compute_units=1)
        self.find("int32_add all 3 0 flip 1", "unclear")
        self.assertEqual(self.find("special_sine 2 3 0 flip 1", "one_unit")["compute_unit"], 2)

    def test_a_unit_that_is_slow_or_is_not_reached(self):
        self.serve_with_injector()
        self.assertHas(self.screen()["details"], unit_ids="group", slow_units=[],
                       slowest_unit_ratio=None)
        self.assertHas(self.screen("none 7 0 0 slow 110 16")["details"], compute_units_tested=8,
                       defects=[], slow_units=[], slowest_unit_ratio=1.1)
        self.assertEqual(self.screen("none 7 0 0 slow 200 16")["details"]["slow_units"],
                         [{"compute_unit": 7, "ratio": 2}])
        # Units that ran two groups each say nothing of their speed.
        self.assertEqual(self.screen("none 7 0 0 slow 200 8")["details"]["slow_units"], [])
        unreached = self.screen("none 0 0 0 flip 1 7")
        self.assertStatus(unreached, "incomplete")
        self.assertHas(unreached["details"], compute_units_tested=7, compute_units=8, defects=[])


class Sound(SensorTest):
    def test_no_false_alarm_on_pocl(self):
        self.add_pocl()
        daemon = self.serve()
        for seed in range(20):
            result = daemon.bench("screen", seed=seed)
            self.assertStatus(result, "ok")
            details = result["details"]
            self.assertEqual(details["compute_units_tested"], details["compute_units"])
            self.assertGreater(details["operations_checked"], details["values_checked"])

    def test_the_kernels_for_a_gpu_pass_unless_they_are_skipped_or_spoiled(self):
        fake = self.add_driver(one_gpu())
        self.add_nvml(nvidia_card(1))
        daemon = self.serve()
        job = daemon.finish(daemon.submit("deep_screen", seconds=0))
        self.assertEqual([(result["workload"], result["status"]) for result in job["results"]],
                         [("burn", "ok"), ("screen", "ok")])
        for fault in [*({"skip": f"screen_{name}"} for name in ("registers", "local", "fill")),
                      {"spoil": {"kernel": "screen_arithmetic", "offset": 400, "flip": "1"}}]:
            fake.set(**fault)
            self.assertStatus(daemon.bench("screen"), "wrong_result")

    def test_oclgrind_finds_nothing(self):
        (self.vendors / "oclgrind.icd").write_text("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
        self.env.update(OCLGRIND_DATA_RACES="1", OCLGRIND_NUM_THREADS="1",
                        OCLGRIND_GLOBAL_MEM_SIZE="1048576", OCLGRIND_MAX_WGSIZE="8",
                        OCLGRIND_LOCAL_MEM_SIZE="1024")
        daemon = self.serve()
        self.assertStatus(daemon.bench("screen", turns=2), "ok")
        self.assertEqual([line for line in daemon.output().splitlines()
                          if not line.startswith("clvitals: ")], [], "Oclgrind's log")
