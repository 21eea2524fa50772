import ctypes
import json
import os
import signal
import subprocess
import threading
from pathlib import Path

from fake_opencl import GPU, device, driver, one_gpu
from machine import POCL, MachineTest, children_of, eventually

QUICK = {"workload": "pi", "params": {"n": 1000, "seconds": 0}}


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
    except OSError:
        return True


class Jobs(MachineTest):
    def start_long_job(self, daemon):
        job_id = daemon.submit("pi", n=1000, seconds=600)
        eventually(lambda: daemon.get(f"/jobs/{job_id}")["progress"] > 0)
        return job_id

    def test_a_job_from_request_to_metrics(self):
        self.add_pocl()
        daemon = self.serve()
        accepted = daemon.request("POST", "/bench", {"workload": "pi"})
        self.assertEqual(accepted.status, 202)
        job = daemon.get(accepted.headers["Location"] + "?wait=120")
        self.assertEqual((job["state"], job["progress"], job["error"]), ("done", 1, None))
        self.assertTrue(job["created_at"] <= job["started_at"] <= job["finished_at"])
        self.assertRegex(job["finished_at"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$")
        result, = job["results"]
        self.assertAlmostEqual(result["value"] * result["seconds"]["median"] / 1e7, 1, 4)
        series = f'clvitals_benchmark_value{{device="{POCL}",workload="pi",unit="items/s"}}'
        self.assertEqual(daemon.metrics()[series], result["value"])
        self.assertEqual(daemon.request("POST", "/bench?wait=120", QUICK).status, 200)
        self.assertEqual(daemon.metrics()[series], result["value"], "other sizes do not count")
        self.assertEqual(daemon.metrics()['clvitals_jobs_total{state="done"}'], 2)
        self.assertPromtoolClean(daemon)
        eventually(lambda: not daemon.children("engine"), 5)

    def test_an_empty_body_runs_peak_on_the_default_device(self):
        self.add_driver(one_gpu())
        job = self.serve().request("POST", "/bench").json
        self.assertEqual((job["workload"], job["device"]), ("peak", "default"))

    def test_selectors(self):
        self.add_pocl()
        self.add_driver(driver(device(bus=1), device(bus=2)))
        daemon = self.serve("bench.default_device=gpu:1")
        second = "pci-0000-02-00-0"
        for selector, ids in [("default", [second]), ("gpu", [GPU]), (" GPU:1 ", [second]),
                              ("cpu", [POCL]), (GPU.upper(), [GPU]), ("all", [GPU, second, POCL])]:
            job = daemon.finish(daemon.submit("pi", selector, n=1000, seconds=0))
            self.assertEqual([(r["device"], r["status"]) for r in job["results"]],
                             [(name, "ok") for name in ids])
        for selector in ("gpu:2", "gpu:-1", "gpu:x", "accelerator", "all:0", "", "nothing"):
            self.assertRefused(daemon.request("POST", "/bench", {"device": selector}), 400,
                               "device", GPU)
        self.assertEqual(len(daemon.get("/jobs")["jobs"]), 6)

    def test_a_full_queue_refuses_and_cancelling_frees_it(self):
        self.add_pocl()
        daemon = self.serve("bench.queue_size=2")
        running = self.start_long_job(daemon)
        first, second = (daemon.submit("pi", n=1000, seconds=0) for _ in range(2))
        refused = daemon.request("POST", "/bench", QUICK)
        self.assertRefused(refused, 429, "bench.queue_size")
        self.assertGreater(int(refused.headers["Retry-After"]), 0)
        self.assertEqual(daemon.metrics()["clvitals_queue_length"], 2)
        self.assertEqual(daemon.get(f"/jobs/{first}?wait=0.1")["state"], "queued")
        for job_id in (first, running, running):
            job = daemon.request("DELETE", f"/jobs/{job_id}").json
            self.assertEqual(job["state"], "cancelled")
            self.assertStatus(job["results"][0], "interrupted")
        self.assertEqual(daemon.finish(second)["state"], "done")
        self.assertRefused(daemon.request("DELETE", f"/jobs/{second}"), 409, "done")

    def test_devices_work_side_by_side_up_to_the_limit(self):
        self.add_driver(driver(device("cpu"), device("cpu"), device("cpu")))
        daemon = self.serve("bench.max_parallel=2")
        jobs = [daemon.submit("pi", selector, n=1000, seconds=600)
                for selector in ("cpu:0", "cpu:0", "cpu:1", "cpu:2")]
        self.assertEqual([daemon.get(f"/jobs/{job}")["state"] for job in jobs],
                         ["running", "queued", "running", "queued"])

    def test_a_driver_error_a_crash_or_a_hang_fails_that_run_alone(self):
        fake = self.add_driver(one_gpu())
        daemon = self.serve("bench.stall_timeout=8s")
        for fault, status, words in [({"errors": {"clFinish": -5}}, "driver_error", "(-5)"),
                                     ({"abort": "clEnqueueNDRangeKernel"}, "crashed", "signal 6"),
                                     ({"hang": "clFinish"}, "timed_out", "stall_timeout")]:
            fake.set(**fault)
            job = daemon.finish(daemon.submit("pi", n=1000, seconds=0))
            self.assertEqual((job["state"], job["error"]["code"]), ("failed", status))
            self.assertStatus(job["results"][0], status)
            self.assertIn(words, job["results"][0]["message"])
            old = daemon.children("engine")
            fake.set()
            job_id = daemon.submit("pi", n=1000, seconds=0)
            self.assertEqual(daemon.finish(job_id)["state"], "done")
            self.assertFalse(set(old) & set(daemon.children("engine")))

    def test_the_other_devices_of_a_job_outlive_a_crash(self):
        self.add_pocl()
        self.add_driver(one_gpu(abort="clCreateContext"))
        daemon = self.serve()
        job = daemon.finish(daemon.submit("pi", "all", n=1000, seconds=0))
        self.assertEqual([r["status"] for r in job["results"]], ["crashed", "ok"])
        self.assertEqual(job["state"], "failed")

    def test_a_run_has_a_time_limit(self):
        self.add_driver(one_gpu(delay={"clFinish": 0.5}))
        result = self.serve("bench.timeout=1s").bench("pi", n=1000)
        self.assertStatus(result, "timed_out")
        self.assertIn("bench.timeout", result["message"])

    def test_cancelling_reaches_a_hung_driver(self):
        fake = self.add_driver(driver(device("cpu")))
        daemon = self.serve()
        job_id = self.start_long_job(daemon)
        fake.set(hang="clFinish")
        self.assertEqual(daemon.get(f"/jobs/{job_id}?wait=0.5")["state"], "running")
        self.assertEqual(daemon.request("DELETE", f"/jobs/{job_id}").json["state"], "cancelled")
        fake.set()
        self.assertStatus(daemon.bench("pi", n=1000), "ok")

    def test_an_engine_that_cannot_be_reaped_is_wedged_and_not_replaced(self):
        self.add_driver(one_gpu(hang="clCreateContext"))
        daemon = self.serve("bench.stall_timeout=2s")
        job_id = daemon.submit("pi", n=1000)
        engine, = eventually(lambda: daemon.children("engine"))
        # A parent cannot reap a process until its tracer has: so the engine seems stuck.
        ptrace_seize = 0x4206
        self.assertEqual(ctypes.CDLL(None).ptrace(ptrace_seize, engine, None, None), 0)
        self.assertStatus(daemon.finish(job_id)["results"][0], "timed_out")
        self.assertIn(str(engine), daemon.problems()["wedged"]["message"])
        self.assertIn("wedged", daemon.bench("pi", n=1000)["message"])
        self.assertEqual(daemon.children("engine"), [engine])
        os.waitpid(engine, 0)
        eventually(lambda: not daemon.problems())

    def test_sigterm_fails_the_jobs_answers_waiters_and_ends_a_hung_child(self):
        fake = self.add_driver(driver(device("cpu")))
        daemon = self.serve()
        self.start_long_job(daemon)
        engine, = daemon.children("engine")
        fake.set(hang="clFinish")
        replies = []
        waiter = threading.Thread(
            target=lambda: replies.append(daemon.request("POST", "/bench?wait=100", QUICK)))
        waiter.start()
        eventually(lambda: len(daemon.get("/jobs")["jobs"]) == 2)
        self.assertEqual(daemon.stop(), 0)
        waiter.join()
        self.assertEqual(replies[0].json["state"], "failed")
        self.assertStatus(replies[0].json["results"][0], "interrupted")
        self.assertTrue(is_gone(engine))

    def test_children_die_with_a_killed_server(self):
        self.add_pocl()
        daemon = self.serve()
        self.start_long_job(daemon)
        engine, = daemon.children("engine")
        daemon.process.kill()
        eventually(lambda: is_gone(engine), 5)

    def test_the_bench_command(self):
        fake = self.add_driver(one_gpu())
        done = self.clvitals("bench", "PI", "n=1e3", "Method=MAP", "--device", "gpu")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"pi +[\d.]+ [kMG]items/s +verified(.|\n)*pi=3\.14159")
        fake.set(skip="*")
        wrong = self.clvitals("bench", "pi", "n=1000", "--json")
        self.assertEqual((wrong.returncode, json.loads(wrong.stdout)["state"]), (1, "failed"))
        for arguments, words in [(["pi", "n=0"], "params.n"), (["pi", "n"], "KEY=VALUE"),
                                 (["tau"], "one of"), (["--device", "cpu"], GPU),
                                 (["--listen", ":1"], "--listen")]:
            refused = self.clvitals("bench", *arguments)
            self.assertEqual(refused.returncode, 2)
            self.assertIn(words, refused.stderr)

    def test_interrupting_the_bench_command_cancels_it(self):
        self.add_pocl()
        process = subprocess.Popen(self.command("bench", "pi", "seconds=600", "--json"),
                                   env=self.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.addCleanup(process.kill)
        owner, = eventually(lambda: children_of(process.pid, "owner"))
        eventually(lambda: children_of(owner, "engine"))
        process.send_signal(signal.SIGINT)
        self.assertEqual(json.loads(process.communicate(timeout=20)[0])["state"], "cancelled")
        self.assertEqual(process.returncode, 1)
