"""One wrong value, anywhere in an output, is a wrong result that names it."""
import random

from fake_opencl import one_gpu
from machine import MachineTest

# kernels/random.h. The fake driver spoils the same offset of both copies of an output.
TWIN_SHIFT = 96
SHAPE = "4x64x64x64"  # too large for the host to compare whole
ELEMENTS = 4 * 64 * 64 * 64
# A workload for each kernel, with its name and how many values it writes.
KERNELS = [
    ("relu", {"shape": SHAPE}, "elementwise", ELEMENTS),
    ("softmax", {"shape": SHAPE, "pass": "backward"}, "softmax_backward", ELEMENTS),
    ("lrn", {"shape": SHAPE}, "lrn_forward", ELEMENTS),
    ("pooling", {"shape": SHAPE}, "max_forward", ELEMENTS // 4),
    ("im2col", {"shape": "1x32x64x64"}, "im2col", 9 * 32 * 64 * 64),
    ("gemv", {"m": 4096, "n": 1024}, "gemv_forward", 4096),
    ("asum", {"n": 5000000}, "asum_parts", 5000000 // 16384),
    ("arith", {"n": 3000000, "repeats": 1}, "arith", 3000000),
    ("pi", {"n": 1 << 20, "method": "map"}, "pi_map", 1 << 20),
]


class Coverage(MachineTest):
    def setUp(self):
        super().setUp()
        self.fake = self.add_driver(one_gpu())
        self.daemon = self.serve()

    def spoiled(self, kernel, index, workload, params, **change):
        self.fake.set(spoil={"kernel": kernel, "offset": 4 * index, **change})
        result = self.daemon.bench(workload, seed=1, **params)
        self.assertStatus(result, "wrong_result")
        return result["details"]

    def test_an_error_in_the_last_bits_of_any_one_output_is_found(self):
        self.skip_sanitizers()
        self.daemon = self.serve()
        generator = random.Random(1)
        for workload, params, kernel, count in KERNELS:
            self.fake.set()
            sound = self.daemon.bench(workload, **params)
            self.assertStatus(sound, "ok")
            self.assertGreaterEqual(sound["details"]["values_recomputed"], count)
            for index in (generator.randrange(count), count - 2):
                details = self.spoiled(kernel, index, workload, params, add="1")
                first = details["first_wrong"]
                self.assertIn(first["index"], (index, index - TWIN_SHIFT), workload)
                self.assertIn(details["wrong_values"], (1, 2), workload)
                self.assertNotEqual(first["got"], first["expected"], workload)
                self.assertAlmostEqual(first["got"], first["expected"],
                                       delta=1e-5 * abs(first["expected"]) + 1e-30)

    def test_the_wrong_one_of_two_computations_is_the_one_reported_as_got(self):
        for index in (5, 500000):  # the first is in the twin's margin, so only the timed is wrong
            first = self.spoiled("elementwise", index, "sigmoid", {"shape": SHAPE},
                                 set="0x40000000")["first_wrong"]
            self.assertEqual(first["index"], index if index < TWIN_SHIFT else index - TWIN_SHIFT)
            self.assertTrue(0 < first["expected"] < 1, first)
            self.assertTrue(first["got"] is None or first["got"] > 1, first)

    def test_the_same_fault_and_seed_give_the_same_report(self):
        for workload, params, kernel, index in [
                ("int32", {"n": 5000000, "repeats": 1}, "chains", 4321987),
                ("mem_read", {}, "stream_read", 100),
                ("relu", {"shape": SHAPE}, "elementwise", 50)]:
            reports = [self.spoiled(kernel, index, workload, params, set="0x7fffffff")
                       for _ in range(2)]
            self.assertEqual(reports[0]["first_wrong"], reports[1]["first_wrong"])
            self.assertEqual([report["wrong_values"] for report in reports], [1, 1], workload)
            self.assertEqual(reports[0]["first_wrong"]["index"], index)

    def test_all_wrong_values_are_counted(self):
        self.fake.set(skip="*")
        for workload, params, count in [("relu", {"shape": SHAPE}, ELEMENTS),
                                        ("int32", {"n": 300032, "repeats": 1}, 300032)]:
            result = self.daemon.bench(workload, seed=1, **params)
            self.assertStatus(result, "wrong_result")
            self.assertEqual(result["details"]["wrong_values"], count)
            self.assertEqual(result["details"]["first_wrong"]["index"], 0)

    def test_a_total_is_compared_to_the_last_bit(self):
        details = self.spoiled("total", 0, "asum", {"n": 100000}, add="1")
        self.assertEqual((details["wrong_values"], details["first_wrong"]["index"]), (1, 0))

    def test_a_search_that_does_not_run_clears_nothing(self):
        for kernel in ("find_wrong", "find_changed"):
            self.fake.set(skip=kernel)
            self.assertStatus(self.daemon.bench("relu", shape=SHAPE), "wrong_result")

    def test_the_least_error_in_the_sum_for_pi_is_found(self):
        for kernel in ("pi_partial", "pi_total"):
            first = self.spoiled(kernel, 0, "pi", {"n": 1 << 20}, add="1")["first_wrong"]
            self.assertNotEqual(first["got"], first["expected"])
            self.assertAlmostEqual(first["got"], first["expected"], delta=1e-12)

    def test_an_input_that_has_changed_is_found_though_both_computations_agree(self):
        for kernel, workload in [("fill_f32", "relu"), ("fill_words", "softmax_loss")]:
            self.fake.set(spoil={"kernel": kernel, "offset": 4 * 12345, "flip": "1"})
            result = self.daemon.bench(workload, shape=SHAPE)
            self.assertStatus(result, "wrong_result")
            self.assertIn("not what was written there, in 1 of its", result["message"])
            self.assertIsNone(result["details"]["first_wrong"])
