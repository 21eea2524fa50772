"""matrix, gemm, blas and burn, on a fake GPU whose kernels run on PoCL."""
import struct
import time

from fake_opencl import device, driver, one_gpu, paced_gpus
from fake_sensors import SensorTest, nvidia_card

HOPPER = {"bus": 1, "nv_major": 9, "nv_minor": 0, "clock": 1980,
          "extensions": "cl_khr_fp64 cl_khr_pci_bus_info cl_nv_device_attribute_query"}

# In place of kernels/matrix.cl, which PoCL cannot build. Every warp has the right total for tf32,
# whose A has 128 entries that are each used 2,048 times, and the history of an unchanging checksum.
MATRIX_STUB = """
uint hash(uint key, uint low) {
    uint x = (low ^ key) * 0x9e3779b1U + key;
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}
kernel void matrix(uint first, global uint4 *out, uint key, uint repeats, uint nothing) {
    uint item = first * get_local_size(0) + get_global_id(0), lane = item % 32, history = 0;
    float total = 0;
    for (uint i = lane * 4; i < lane * 4 + 4; i++) {
        uint bits = as_uint((hash(key, i) >> 9) * 0x1p-22f - 1);
        total += as_float((bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU) * 2048 / 4;
    }
    FAULT;
    while (repeats--)
        history = hash(lane, history);
    out[item] = (uint4)(as_uint(total), 0, lane, history);
}
"""


def bits_of(value):
    return struct.unpack("I", struct.pack("f", value))[0]


class Matrix(SensorTest):
    def on_fake_gpu(self, script=None):
        self.fake = self.add_driver(script or one_gpu())
        self.add_nvml(nvidia_card(1))
        return self.serve()

    def spoil(self, kernel, offset):
        self.fake.set(spoil={"kernel": kernel, "offset": offset, "add": "1"})

    def test_the_lowest_bit_of_one_element_is_a_wrong_result_in_every_type(self):
        self.skip_sanitizers()
        daemon = self.on_fake_gpu()
        cases = [("fp64", 8, 0, 0), ("fp16", 2, 0, 1), ("bf16", 2, 1, 0), ("tf32", 4, 1, 1),
                 ("fp8", 2, 0, 0), ("int8", 4, 0, 1)]
        for precision, result_bytes, trans_a, trans_b in cases:
            params = {"m": 150, "n": 131, "k": 203, "trans_a": trans_a, "trans_b": trans_b,
                      "alpha": -2, "beta": 3, "precision": precision, "variant": "tiled",
                      "tile": "16x64x64", "splits": 1}
            with self.subTest(precision):
                self.fake.set()
                self.assertStatus(daemon.bench("gemm", **params), "ok")
                self.spoil("gemm_direct", 12345 * result_bytes)
                result = daemon.bench("gemm", **params)
                self.assertStatus(result, "wrong_result")
                # The fake spoils both computations, which are rolled against each other.
                self.assertEqual(result["details"]["wrong_values"], 2)
                self.assertLessEqual(result["details"]["first_wrong"]["index"], 12345)

    def test_a_wrong_result_names_the_element_and_both_values(self):
        daemon = self.on_fake_gpu()
        self.fake.set(spoil={"kernel": "gemm_tiled", "offset": 4 * 1002, "flip": "0x400000"})
        result = daemon.bench("gemm", m=256, tile="128x64x8")
        self.assertStatus(result, "wrong_result")
        first = result["details"]["first_wrong"]
        self.assertEqual(first["index"], 1002)
        self.assertEqual(bits_of(first["got"]) ^ bits_of(first["expected"]), 0x400000)

    def test_a_comparison_that_does_not_run_is_no_agreement(self):
        daemon = self.on_fake_gpu()
        self.fake.set(skip="gemm_compare")
        for result in (daemon.bench("gemm", m=64), daemon.bench("burn", n=64, precision="fp32")):
            self.assertStatus(result, "wrong_result")
            self.assertIn("did not compare", result["message"])

    def test_a_spoiled_operand_is_a_wrong_result(self):
        daemon = self.on_fake_gpu()
        self.fake.set(spoil={"kernel": "gemm_fill", "offset": 4 * 30000, "flip": "0x400000"})
        for workload in ("gemm", "blas"):
            result = daemon.bench(workload, m=256)
            self.assertStatus(result, "wrong_result")
            self.assertGreater(result["details"]["wrong_values"], 256)

    def test_what_no_device_could_compute_is_refused(self):
        daemon = self.on_fake_gpu()
        for params, words in [({"precision": "fp16", "m": 4096, "alpha": 1000}, "65504"),
                              ({"precision": "int8", "beta": 0.5}, "whole numbers")]:
            self.assertRefused(daemon.request(
                "POST", "/bench", {"workload": "gemm", "params": params}), 400, words)

    def test_narrow_types_need_matrix_units_and_a_tile_must_exist(self):
        daemon = self.on_fake_gpu()
        for params, words in [({"precision": "fp8"}, "8.9"),
                              ({"tile": "3x3x3", "variant": "tiled"}, "128x64x8")]:
            result = daemon.bench("gemm", m=8, **params)
            self.assertStatus(result, "unsupported")
            self.assertIn(words, result["message"])

    def test_oclgrind_finds_nothing_in_thin_ragged_and_split_products(self):
        (self.vendors / "oclgrind.icd").write_text("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
        self.env.update(OCLGRIND_DATA_RACES="1", OCLGRIND_NUM_THREADS="1")
        daemon = self.serve()
        for kernel, tile, m, n, k, turned, splits in [("tiled", "64x64x16", 5, 12, 19, 0, 2),
                                                      ("tiled", "64x64x16", 65, 3, 16, 1, 1),
                                                      ("direct", "64x4x64", 1, 3, 70, 0, 2)]:
            with self.subTest(tile=tile, m=m):
                result = daemon.bench("gemm", m=m, n=n, k=k, trans_a=turned, trans_b=turned,
                                      beta=2, variant="tiled", tile=tile, splits=splits)
                self.assertStatus(result, "ok")
                details = result["details"]
                self.assertEqual((details["kernel"], details["splits_of_k"], details["packed"]),
                                 (kernel, splits, []))
        oclgrinds = [line for line in daemon.output().splitlines() if "clvitals" not in line]
        self.assertEqual(oclgrinds, [])

    def test_matrix_falls_back_to_mma_and_checks_total_repeats_and_agreement(self):
        daemon = self.on_fake_gpu(driver(device(**HOPPER), name="NVIDIA CUDA"))
        self.fake.set(stub=MATRIX_STUB.replace("FAULT", ""))
        result = daemon.bench("matrix", precision="tf32")
        self.assertStatus(result, "ok")
        self.assertEqual(result["params"]["variant"], "ptx")  # PoCL's binary is no PTX
        units = daemon.get(f"/devices/{result['device']}")["compute_units"]
        self.assertEqual(result["ceiling"], units * 2048 * 1980e6)
        self.assertIsNone(daemon.bench("matrix", precision="tf32", repeats=2)["ceiling"])
        for fault in ("total += 1", "repeats--", "if (item == 200) lane++"):
            daemon.stop()  # its engine keeps the program that it has built
            daemon = self.serve()
            self.fake.set(stub=MATRIX_STUB.replace("FAULT", fault))
            self.assertStatus(daemon.bench("matrix", precision="tf32"), "wrong_result")

    def test_burn_goes_through_what_the_device_has_and_names_a_failed_stage(self):
        daemon = self.on_fake_gpu()
        result = daemon.bench("burn", n=64)
        self.assertStatus(result, "ok")
        stages = {stage["stage"]: stage for stage in result["details"]["stages"]}
        self.assertEqual([name for name in stages if stages[name]["status"] == "ok"],
                         ["fp64", "memtest", "fp32"])
        self.assertEqual(stages["bf16"]["status"], "unsupported")
        self.assertEqual(result["value"], stages["fp32"]["value"])
        self.assertEqual(result["details"]["screens"], 2)  # after fp64 and after fp32
        self.assertGreater(result["details"]["operations_checked"], 0)

        self.spoil("screen_arithmetic", 400)
        result = daemon.bench("burn", n=64)
        self.assertStatus(result, "wrong_result")
        self.assertEqual(result["details"]["failed_stage"]["workload"], "screen")

        self.spoil("gemm_direct", 4008)
        result = daemon.bench("burn", n=64)
        self.assertStatus(result, "wrong_result")
        self.assertEqual(result["details"]["failed_stage"]["params"]["precision"], "fp64")
        self.assertGreater(result["details"]["wrong_values"], 0)

    def test_a_pulsed_burn_rests_for_half_of_each_period(self):
        self.add_driver({**paced_gpus(), "pace": {"launch": 0.004}})
        self.add_nvml(nvidia_card(1))
        daemon = self.serve()
        self.assertStatus(daemon.bench("burn", n=64, precision="fp32"), "ok")  # compiles
        started = time.monotonic()
        result = daemon.bench("burn", n=64, precision="fp32", pulse="200ms", seconds=1.5)
        self.assertStatus(result, "ok")
        # The fake card's clock runs only while it works, so the rests come on top of its seconds.
        self.assertGreater(time.monotonic() - started, 2.4)
