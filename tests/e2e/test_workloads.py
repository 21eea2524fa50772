"""Every workload, on real PoCL and Oclgrind, and on a fake GPU that spoils its work."""
import itertools

from fake_opencl import device, driver, one_gpu
from fake_sensors import SensorTest, nvidia_card

# PoCL and Oclgrind have no halves, dot products or matrix units.
LACKING = {"fp16", "mixed", "int8_dot", "matrix"}
LONG_QUEUE = "bench.queue_size=200"
CHAINS = ["fp32", "fp64", "int8", "int16", "int24", "int32", "int64"]
STREAMS = ["mem_read", "mem_write", "mem_copy"]
TRANSFERS = ["host_to_device", "device_to_host", "host_duplex"]
LAYERS = [("pooling", {"method": method}) for method in ("max", "average")] + [
    ("eltwise", {"operation": operation}) for operation in ("sum", "product", "max")] + [
    (name, {}) for name in ("relu", "prelu", "sigmoid", "tanh", "dropout", "bnll", "lrn", "mvn",
                            "contrastive_loss", "softmax", "softmax_loss")]


def peak_cases(n, side):
    yield from ((name, {"n": min(n, 101), "repeats": 1}) for name in CHAINS + ["mem_local"])
    yield from ((name, {"n": n}) for name in STREAMS + TRANSFERS + ["mem_latency", "memtest"])
    yield from (("pi", {"n": n, "method": method}) for method in ("reduce", "map"))
    yield "arith", {"n": n, "repeats": 2}
    yield "mem_image", {"width": side, "height": side}
    yield "launch_latency", {}
    yield "gemm", {"m": side, "beta": 0.5}
    yield "gemv", {"m": side}
    yield "burn", {"n": side, "precision": "fp32"}
    yield from ((name, {"n": n}) for name in ("axpy", "scale", "dot", "asum"))


def layer_cases(shape):
    for (name, params), way in itertools.product(LAYERS, ("forward", "backward")):
        yield name, {**params, "shape": shape, "pass": way}
    yield from ((name, {"shape": shape}) for name in ("threshold", "im2col", "col2im"))


SIZE_ONE = [*peak_cases(1, 1), *layer_cases("1x1x1x1")]
PRIME = [*peak_cases(4099, 37), *layer_cases("2x7x11x13")]
# Whole vectors, teams of many work-items, lines too long for registers, and the other parameters.
OTHERS = [
    ("mem_copy", {"n": 5003, "offset": 3, "stride": 5}), ("mem_write", {"n": 9001, "offset": 16}),
    *((name, {"n": 1009, "memory": memory}) for name in TRANSFERS[:2]
      for memory in ("pageable", "mapped")),
    *(("gemm", {"m": 33, "n": 70, "k": 19, "trans_a": a, "trans_b": b, "alpha": -2, "beta": 3})
      for a, b in ((0, 1), (1, 0), (1, 1))),
    ("gemm", {"m": 64, "n": 64, "k": 32, "trans_a": 1}), ("gemm", {"m": 3, "n": 4, "k": 1500}),
    ("gemm", {"m": 35, "precision": "fp64"}), ("gemv", {"m": 300, "n": 44, "trans": 1}),
    ("softmax", {"shape": "3x1024", "pass": "backward"}), ("softmax", {"shape": "1x100x4x4"}),
    ("softmax_loss", {"shape": "5x260"}), ("contrastive_loss", {"shape": "9x132"}),
    ("mvn", {"shape": "1x3x71x73", "across_channels": 1, "pass": "backward"}),
    ("softmax_loss", {"shape": "1x30011"}), ("softmax", {"shape": "1x4001x2", "pass": "backward"}),
    ("prelu", {"shape": "1x1x127x131", "pass": "backward"}), ("gemv", {"m": 2, "n": 30011}),
    ("lrn", {"shape": "1x19x4x4", "size": 3, "pass": "backward"}),
    ("pooling", {"shape": "1x2x8x8", "pass": "backward"}),
    *(("pooling", {"shape": "1x2x9x14", "kernel": 6, "stride": 4, "pad": 2, "method": method,
                   "pass": way})
      for method in ("max", "average") for way in ("forward", "backward")),
    *((name, {"shape": "1x2x9x8", "kernel": 4, "stride": 3}) for name in ("im2col", "col2im")),
]
# Each way in which a GPU's work-items share lines, windows or channels.
LAYOUTS = [
    ("softmax_loss", {"shape": "2x140x131"}),  # in chunks, across lines
    ("softmax", {"shape": "2x70x131"}),  # strips that overlap
    ("contrastive_loss", {"shape": "40x10x3", "pass": "backward"}),  # through local memory
    ("softmax", {"shape": "3x2x301"}),  # several lines for each work-item
    ("mvn", {"shape": "5x1x301", "pass": "backward"}),  # vectors that start before their line
    ("prelu", {"shape": "70x5x3", "pass": "backward"}),  # lines along the images
    ("lrn", {"shape": "9x21x3"}), ("im2col", {"shape": "1x1x33x35"}),
    ("pooling", {"shape": "1x1x3x601", "pad": 1, "pass": "backward"}),  # rows in several tiles
]


class Workloads(SensorTest):
    def check_all(self, daemon, cases, status="ok", **more):
        self.assertTrue(cases)
        # Queued together, wrong results share one diagnosis.
        jobs = [daemon.submit(name, **{"seconds": 0, **params, **more}) for name, params in cases]
        outcomes = [(*case, *daemon.finish(job)["results"]) for case, job in zip(cases, jobs)]
        self.assertEqual([(name, params, result["status"], result["message"])
                          for name, params, result in outcomes if result["status"] != status], [])

    def on_pocl(self):
        self.add_pocl()
        return self.serve(LONG_QUEUE)

    def on_fake_gpu(self, script=None):
        """PoCL again, but with the kernels for GPUs."""
        self.fake = self.add_driver(script or one_gpu())
        self.add_nvml(nvidia_card(1))
        return self.serve(LONG_QUEUE)

    def on_oclgrind(self, cases):
        (self.vendors / "oclgrind.icd").write_text("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
        self.env.update(OCLGRIND_DATA_RACES="1", OCLGRIND_NUM_THREADS="1",
                        OCLGRIND_GLOBAL_MEM_SIZE="1048576")
        self.env["ASAN_OPTIONS"] += ":new_delete_type_mismatch=0"  # Oclgrind's own, for images
        (self.dir / "token").write_text("0123456789abcdef")
        daemon = self.serve(LONG_QUEUE, f"http.token_file={self.dir}/token")
        daemon.force_with = "0123456789abcdef"  # it has no sensors, and memtest needs them
        self.check_all(daemon, cases)
        self.assertEqual([line for line in daemon.output().splitlines()
                          if not line.startswith("clvitals")], [], "Oclgrind's log")

    def test_the_cases_cover_the_catalogue(self):
        names = {entry["name"] for entry in self.serve().get("/workloads")["workloads"]}
        self.assertEqual(names - {name for name, _ in PRIME}, LACKING | {"blas", "screen"})

    def test_size_one(self):
        self.check_all(self.on_pocl(), SIZE_ONE)

    def test_prime_sizes(self):
        self.check_all(self.on_pocl(), PRIME + OTHERS)

    def test_default_sizes(self):
        self.skip_sanitizers()
        daemon = self.on_pocl()
        job = daemon.finish(daemon.submit("acceptance", seconds=0))
        self.assertEqual(job["state"], "done", job["error"])
        self.assertEqual({r["workload"] for r in job["results"] if r["status"] != "ok"},
                         LACKING | {"gemm"})
        self.assertEqual([r["status"] for r in job["results"] if r["workload"] == "gemm"],
                         ["ok", "ok"] + ["unsupported"] * 5)
        self.assertTrue(all(r["details"]["share_of_copy"] > 0 for r in job["results"]
                            if "shape" in r["params"]))
        self.assertEqual(daemon.finish(daemon.submit("check", seconds=0))["state"], "done")

    def test_blas(self):
        self.skip_sanitizers()
        self.check_all(self.on_pocl(), [("blas", {"m": 1}), (
            "blas", {"m": 37, "n": 11, "k": 23, "trans_a": 1, "alpha": 2, "beta": -1})])

    def test_the_gpu_kernels_verify_and_spoiled_work_does_not(self):
        self.skip_sanitizers()
        daemon = self.on_fake_gpu()
        self.check_all(daemon, PRIME + LAYOUTS)  # Oclgrind runs these kernels on OTHERS
        self.fake.set(skip="*")
        computing = [case for case in PRIME if case[0] != "device_to_host"]
        self.check_all(daemon, computing, "wrong_result")
        self.fake.set(spoil={"kernel": "*", "add": "0x40000000"})
        self.check_all(daemon, computing, "wrong_result")

    def test_groups_that_wait_for_each_other_finish_even_if_they_run_one_by_one(self):
        self.env["POCL_MAX_PTHREAD_COUNT"] = "1"
        daemon = self.on_fake_gpu(driver(device(bus=1, compute_units=8)))
        self.check_all(daemon, [("mvn", {"shape": "2x1x20011", "pass": "backward"}),
                                ("softmax", {"shape": "1x950x71"})], variant="together")

    def test_spoiled_work_in_the_kernels_that_pocl_cannot_build(self):
        self.skip_sanitizers()
        card = device(bus=1, nv_major=9,
                      extensions="cl_khr_pci_bus_info cl_nv_device_attribute_query")
        daemon = self.on_fake_gpu(driver(card, name="NVIDIA CUDA"))
        for body in ("", "out[get_global_id(0)] = 0x40490fdb;"):  # no work; a gross error
            self.fake.set(stub="kernel void chains(uint g, global uint *out, uint a, uint b, "
                               f"uint c, uint d, uint e) {{ {body} }}")
            self.check_all(daemon, [(name, {"n": 1}) for name in LACKING - {"matrix"}],
                           "wrong_result", seed=1)

    def test_a_transfer_that_is_dropped_is_a_wrong_result(self):
        daemon = self.on_fake_gpu(one_gpu(drop_transfers=4 * 4099))
        self.check_all(daemon, [(name, {"n": 4099}) for name in TRANSFERS], "wrong_result")

    def test_a_wrong_result_in_the_copy_that_a_layer_is_compared_with_counts(self):
        result = self.on_fake_gpu(one_gpu(skip="stream_copy")).bench("relu", shape="1")
        self.assertStatus(result, "wrong_result")
        self.assertIn("mem_copy", result["message"])
        self.assertEqual(result["details"]["failed_in"], "mem_copy")
        self.assertGreater(result["details"]["wrong_values"], 0)

    def test_blas_that_does_no_work_is_a_wrong_result(self):
        self.check_all(self.on_fake_gpu(one_gpu(skip="*")), [("blas", {"m": 37})], "wrong_result")

    def test_memtest_catches_one_flipped_bit(self):
        daemon = self.on_fake_gpu(
            one_gpu(spoil={"kernel": "memtest_sweep", "offset": 400008, "flip": "0x10"}))
        result = daemon.bench("memtest", n=300000)
        self.assertStatus(result, "wrong_result")
        fault = result["details"]["first_errors"][0]
        self.assertEqual((fault["offset"], int(fault["expected"], 16) ^ int(fault["found"], 16)),
                         (400008, 0x10))
        self.assertGreater(result["details"]["errors"], 0)

    def test_memtest_takes_its_fraction_of_the_free_memory(self):
        result = self.on_fake_gpu().bench("memtest", fraction=0.5)
        self.assertEqual([result["details"][key] for key in ("bytes", "errors")], [1 << 26, 0])

    def test_heavy_work_needs_evidence_of_an_idle_card(self):
        self.add_driver(one_gpu())
        self.check_all(self.serve(), [("memtest", {"n": 1}), ("burn", {"n": 1})], "device_busy")

    def test_a_small_old_device(self):
        daemon = self.on_fake_gpu(driver(device(
            bus=1, version="OpenCL 1.1", profile="EMBEDDED_PROFILE", max_group=12, images=0,
            extensions="cl_khr_pci_bus_info")))
        self.check_all(daemon, [("fp64", {}), ("int64", {}), ("mem_image", {}),
                                ("gemm", {"precision": "fp64"})], "unsupported")
        self.check_all(daemon, [("gemm", {"m": 37}), ("softmax", {"shape": "3x101"})])

    def test_shapes_that_are_malformed_or_cannot_fit(self):
        daemon = self.on_fake_gpu(one_gpu(abort="clBuildProgram"))
        for shape in ("", "0x1", "2x", "1x2x3x4x5", "-1", "1.5x2", "2,2", "65536x" * 3 + "65536"):
            self.assertRefused(daemon.request("POST", "/bench", {
                "workload": "relu", "params": {"shape": shape}}), 400, "shape", str(1 << 36))
        for name, params in [("relu", {"shape": "64 X 64 x 4096 x 4096"}), ("gemm", {"m": 1 << 24}),
                             ("im2col", {"shape": "1x1x1024x1024", "kernel": 16}),
                             ("memtest", {"n": 1 << 40}), ("host_duplex", {"n": 1 << 36})]:
            result = daemon.bench(name, **params)
            self.assertStatus(result, "out_of_memory")
            self.assertIn("limit", result["message"])

    def test_oclgrind_finds_nothing_at_prime_sizes(self):
        self.skip_sanitizers()
        self.on_oclgrind(PRIME + [("gemm", {"m": 37, "variant": "portable"})])

    def test_oclgrind_finds_nothing_with_other_parameters(self):
        self.skip_sanitizers()
        self.on_oclgrind(OTHERS)

    def test_oclgrind_finds_nothing_in_the_layouts(self):
        self.on_oclgrind(LAYOUTS)
