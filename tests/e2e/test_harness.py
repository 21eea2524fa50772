"""The rules that hold for every workload, shown on a few."""
import math

from fake_opencl import device, driver, one_gpu
from machine import MachineTest


class Harness(MachineTest):
    def test_pi_is_within_a_millionth_by_both_methods_and_variants(self):
        self.add_pocl()
        daemon = self.serve()
        cases = [(n, method, variant) for n in (1000, 1001, 65537, 10**7 + 19)
                 for method in ("reduce", "map") for variant in ("cpu", "portable")]
        for n, method, variant in cases + [(10**10, "reduce", "cpu")]:
            result = daemon.bench("pi", n=n, method=method, variant=variant)
            self.assertStatus(result, "ok")
            self.assertAlmostEqual(result["details"]["pi"], math.pi, delta=1e-6)
        self.assertAlmostEqual(daemon.bench("pi", n=1)["details"]["pi"], 3.2, delta=1e-6)

    def test_arith_is_compared_with_the_host(self):
        self.add_pocl()
        result = self.serve().bench("arith", n=1000, seed=7)
        self.assertStatus(result, "ok")
        self.assertEqual([result["params"][key] for key in ("n", "repeats", "seed")],
                         [1000, 1000, 7])
        details = result["details"]
        self.assertGreaterEqual(details["values_checked"], 1000)
        self.assertAlmostEqual(details["speedup"] * details["host_value"] / result["value"], 1, 4)
        self.assertTrue(0 < result["max_error"] <= result["tolerance"])

    def test_parameters_that_do_not_go_together_are_refused(self):
        self.add_pocl()
        daemon = self.serve()
        for workload, params, *words in [
                ("pooling", {"pad": 3}, "pad", "kernel, which is 3"),
                ("im2col", {"kernel": 1, "pad": 1}, "pad", "kernel, which is 1"),
                ("col2im", {"pad": 9, "kernel": 2}, "pad", "kernel, which is 2"),
                ("memtest", {"n": 1, "fraction": 0.5}, "params.n", "params.fraction"),
                ("pooling", {"shape": f"1x1x1x{1 << 31}"}, "a W of at most"),
                ("lrn", {"shape": f"1x{1 << 31}"}, "a C of at most"),
                ("softmax", {"shape": f"1x{1 << 31}"}, "a C of at most"),
                ("prelu", {"shape": "1x1x65536x65536"}, "an HxW of at most"),
                ("mvn", {"shape": "1x4096x1024x1024", "across_channels": True}, "a CxHxW")]:
            self.assertRefused(daemon.request("POST", "/bench", {
                "workload": workload, "params": params}), 400, *words)
        command = self.clvitals("bench", "pooling", "kernel=2", "pad=2")
        self.assertEqual(command.returncode, 2)
        self.assertIn("pad must be less than kernel", command.stderr)

    def test_seconds_takes_a_duration(self):
        self.add_pocl()
        daemon = self.serve()
        self.assertEqual(daemon.bench("pi", n=1000, seconds="20ms")["params"]["seconds"], 0.02)
        for text in ("2d", "-1s", "10 parsecs"):
            self.assertRefused(daemon.request("POST", "/bench", {
                "workload": "pi", "params": {"seconds": text}}), 400, "seconds", "such as 10m")

    def test_one_flipped_bit_is_a_wrong_result(self):
        fake = self.add_driver(one_gpu())
        daemon = self.serve()
        for workload, kernel, offset, params in [
                ("fp32", "chains", 30000, {"repeats": 1}), ("mem_read", "stream_read", 400, {}),
                ("mem_write", "stream_write", 12345672, {}),
                ("mem_copy", "stream_copy", 12345672, {})]:
            fake.set(spoil={"kernel": kernel, "offset": offset, "flip": "1"})
            self.assertStatus(daemon.bench(workload, **params), "wrong_result")
            self.assertFalse([s for s in daemon.metrics() if s.startswith("clvitals_benchmark")
                              and f'workload="{workload}"' in s])

    def test_a_device_that_stops_working_cannot_pass_on_old_outputs(self):
        fake = self.add_driver(one_gpu())
        daemon = self.serve()
        self.assertStatus(daemon.bench("arith", n=1000, seed=1), "ok")
        fake.set(skip="all")
        self.assertStatus(daemon.bench("arith", n=1000, seed=1), "wrong_result")

    def test_an_unwritten_output_between_the_samples_is_found(self):
        self.add_driver(one_gpu(spoil={"kernel": "arith", "offset": 9876540, "set": "0xffffffff"}))
        result = self.serve().bench("arith", n=3000000, repeats=1, seed=1)
        self.assertStatus(result, "wrong_result")
        self.assertIn("not written", result["message"])

    def test_bad_timestamps_give_way_to_the_hosts_clock(self):
        fake = self.add_driver(one_gpu())
        daemon = self.serve()
        for factor in (0, -1, 42):
            fake.set(timestamp_factor=factor)
            result = daemon.bench("fp32", repeats=4)
            self.assertStatus(result, "ok")
            self.assertEqual(result["timer"], "host")

    def test_small_group_limits(self):
        self.add_driver(driver(device(bus=1, max_group=12)), "small")
        self.add_driver(driver(device(bus=2), name="Other", group_limit=12), "other")
        daemon = self.serve()
        job = daemon.finish(daemon.submit("mem_copy", "all", n=100003, seconds=0))
        self.assertEqual([result["status"] for result in job["results"]], ["ok", "ok"])

    def test_a_default_size_shrinks_and_a_given_one_is_refused(self):
        self.add_driver(one_gpu(alloc_limit=1 << 23))
        daemon = self.serve()
        result = daemon.bench("mem_read")
        self.assertStatus(result, "ok")
        self.assertEqual(result["params"]["n"], 1 << 21)
        self.assertEqual(result["details"]["default_size_divided_by"], 4)
        self.assertStatus(daemon.bench("mem_read", n=1 << 22), "out_of_memory")
        too_large = daemon.bench("mem_read", n=1 << 40)
        self.assertStatus(too_large, "out_of_memory")
        self.assertIn(f"limit is {1 << 25}", too_large["message"])

    def test_a_failed_build_and_a_refused_context_are_named(self):
        fake = self.add_driver(one_gpu(errors={"clCreateContext": -2}))
        daemon = self.serve()
        self.assertStatus(daemon.bench("pi", n=1000), "device_busy")
        fake.set(errors={"clBuildProgram": -11})
        result = daemon.bench("pi", n=1000)
        self.assertStatus(result, "build_failed")
        self.assertIn("log is empty", result["message"])
        fake.set(errors={})
        self.assertStatus(daemon.bench("pi", n=1000), "ok")

    def test_a_long_run_reports_its_speed_over_time(self):
        self.add_pocl()
        result = self.serve().bench("pi", n=1000, seconds=3)
        self.assertGreater(len(result["details"]["series"]), 1)
        self.assertEqual(result["details"]["values_checked"], len(result["details"]["series"]))
