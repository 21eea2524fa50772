"""One owner for each history, and the commands as its clients."""
import json
import os
import resource
import signal
import socket
import subprocess
from pathlib import Path

from fake_opencl import GPU, device, driver, one_gpu, paced_gpus
from fake_sensors import MIB, SensorTest, sound_card
from machine import POCL, children_of, eventually

SECOND = "pci-0000-02-00-0"
QUICK = ("bench", "pi", "n=1000", "seconds=0")
ENDLESS = ("bench", "pi", "n=1000", "seconds=600")
AS_NOBODY = ["sudo"] * (os.geteuid() != 0) + [
    "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# The binary and the scratch folder may be in places that only we can reach.
CAN_READ = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


class OwnerTest(SensorTest):
    def start(self, *arguments, **env):
        process = subprocess.Popen(self.command(*arguments), env={**self.env, **env}, text=True,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.communicate, timeout=60)
        self.addCleanup(process.terminate)
        return process

    def start_endless(self, *arguments):
        """A command with a private owner. Returns it once the job is on a device."""
        process = self.start(*ENDLESS, *arguments)
        owner, = eventually(lambda: children_of(process.pid, "owner"))
        eventually(lambda: children_of(owner, "engine"))
        return process

    def ask_socket(self, path):
        return json.loads(subprocess.check_output(
            ["curl", "-s", "--unix-socket", self.history.with_suffix(".sock"), f"http://x{path}"]))

    def add_busy_cards(self, *cards):
        """A check of these costs no run."""
        self.add_driver(paced_gpus(len(cards)))
        return self.add_nvml(*({**card, "ComputeRunningProcesses_v3": [[40, MIB]]}
                               for card in cards))

    def check(self, *arguments):
        done = self.clvitals("check", "--json", *arguments)
        verdict = json.loads(done.stdout)
        return done.returncode, {entry["id"]: entry["status"] for entry in verdict["devices"]}


class WithNoDaemon(OwnerTest):
    def test_a_probe_becomes_the_engine_and_an_unused_one_goes(self):
        """On a busy machine, the probe may have gone before the job is there."""
        def start_and_name_the_engines_first_role():
            process = self.start_endless("--device=cpu:0")
            owner, = children_of(process.pid, "owner")
            engine, = children_of(owner, "engine")
            role = Path(f"/proc/{engine}/cmdline").read_text().split("\0")[1]
            eventually(lambda: not children_of(owner, "probe"))
            process.terminate()
            process.wait()
            return role
        self.add_driver(driver(device("cpu")))
        self.add_driver(driver(device("cpu")), "second")
        self.assertIn("probe", (start_and_name_the_engines_first_role() for _ in range(5)))

    def test_commands_at_once_share_an_owner_that_outlives_the_first(self):
        self.add_driver(driver(device("cpu"), device("cpu")))
        first = self.start_endless("--device=cpu:0")
        others = [self.start(*QUICK, "--device=cpu:1") for _ in range(3)]
        self.assertEqual([process.wait(100) for process in others], [0] * 3)
        last = self.start(*ENDLESS, "--device=cpu:1", "--json")
        eventually(lambda: len(self.ask_socket("/jobs?state=running")["jobs"]) == 2)
        self.assertEqual(children_of(last.pid, "owner"), [])
        first.kill()
        self.assertEqual(first.communicate(timeout=20)[0], "", "the owner holds none of its pipes")
        last.send_signal(signal.SIGINT)
        self.assertEqual(json.loads(last.communicate(timeout=20)[0])["state"], "cancelled")
        states = [job["state"] for job in self.serve().get("/jobs")["jobs"]]
        self.assertEqual(states, ["cancelled", "done", "done", "done", "failed"])

    def test_many_commands_that_start_and_end_together_all_work(self):
        self.add_driver(one_gpu())
        for _ in range(2):
            commands = [self.start("baselines") for _ in range(8)]
            for process in commands:
                self.assertNotIn("clvitals:", process.communicate(timeout=100)[1])
                self.assertEqual(process.returncode, 0)

    def test_a_command_with_other_settings_and_a_daemon_wait_for_their_turn(self):
        self.add_pocl()
        first = self.start_endless()
        other = self.start("baselines", "--set=health.tolerance=0.3")
        self.assertIn("differs in health.tolerance", other.stderr.readline())
        first.terminate()
        self.assertEqual(other.wait(60), 0)

        first = self.start_endless()
        daemon = self.start("serve", "--listen=127.0.0.1:0")
        self.assertIn("waiting for the command", daemon.stderr.readline())
        first.terminate()
        self.assertIn("listening", daemon.stderr.readline())
        second = self.clvitals("serve", "--listen=127.0.0.1:0")
        self.assertEqual(second.returncode, 1)
        self.assertIn(f"another daemon, process {daemon.pid}", second.stderr)

    def test_a_state_directory_with_a_long_path(self):
        self.state_options = ["--state-dir", self.dir / ("long name " * 20)]
        self.add_pocl()
        daemon = self.serve()
        self.assertEqual(self.clvitals(*QUICK).returncode, 0)
        self.assertEqual(daemon.metrics()['clvitals_jobs_total{state="done"}'], 1)


class WithADaemon(OwnerTest):
    def test_a_command_runs_in_the_daemon_and_its_job_ends_with_it(self):
        self.add_pocl()
        daemon = self.serve()
        command = self.start(*ENDLESS)
        job, = eventually(lambda: daemon.get("/jobs?state=running")["jobs"])
        self.assertEqual((job["origin"], children_of(command.pid, "owner")), ("command", []))
        busy = self.clvitals("check")
        self.assertEqual(busy.returncode, 2)
        self.assertIn(f"{POCL}: device_busy in fp32: job {job['id']} is benchmarking", busy.stdout)
        command.kill()
        self.assertIn("has gone", daemon.finish(job["id"])["error"]["message"])

        command = self.start(*ENDLESS)
        eventually(lambda: daemon.get("/jobs?state=running")["jobs"])
        daemon.process.kill()
        self.assertIn("has ended", command.communicate(timeout=20)[1])
        self.assertEqual(command.returncode, 1)

    def test_a_command_that_meets_a_stopping_daemon_waits_and_works_by_itself(self):
        icd = self.add_driver(one_gpu())
        icd.set(hang="clCreateContext")
        daemon = self.serve()
        daemon.submit("pi")
        engine, = eventually(lambda: daemon.children("engine"))
        os.kill(engine, signal.SIGSTOP)  # so that stopping takes a while
        icd.set()
        daemon.process.terminate()
        done = self.clvitals(*QUICK)
        self.assertEqual((done.returncode, daemon.process.wait(20)), (0, 0), done.stderr)

    def test_what_the_daemon_does_not_share_is_never_silently_ignored(self):
        self.add_driver(one_gpu(hang="clCreateContext"))
        self.serve("health.tolerance=0.2")
        self.assertEqual(self.clvitals("baselines", "--set=Health.Tolerance=0.2").stderr, "")
        typed = self.clvitals("check", "--set=Health.Tolerance=0.1")
        self.assertEqual((typed.returncode, typed.stdout[:8]), (2, "unknown:"))
        self.assertIn("another value of health.tolerance", typed.stderr)
        (self.dir / "conf").write_text("[health]\nexpected_gpus = 3\n")
        self.env["OCL_ICD_FILENAMES"] = "libother.so"
        warned = self.clvitals("baselines", f"--config={self.dir}/conf")
        self.assertEqual(warned.returncode, 0)
        self.assertIn("does not share this command's health.expected_gpus, OCL_ICD_FILENAMES",
                      warned.stderr)
        self.assertIn("timed_out", self.clvitals(*QUICK, "--set=bench.stall_timeout=0.5s").stdout)

    def test_info_shows_what_its_own_environment_sees(self):
        self.add_driver(one_gpu())
        self.serve().get("/devices")
        self.env["OCL_ICD_VENDORS"] = "libpocl.so.2"
        listed = json.loads(self.clvitals("info", "--json").stdout)["devices"]
        self.assertEqual([entry["id"] for entry in listed], [POCL])

    def test_a_pause_keeps_commands_off_the_cards_and_not_off_the_cpu(self):
        self.add_pocl()
        self.add_driver(one_gpu(abort="clCreateContext"))
        self.add_nvml(sound_card(1))
        daemon = self.watch()
        daemon.get("/devices")
        daemon.request("POST", "/sensors/pause", {"seconds": 86400, "note": "a reset"})
        for arguments, status in [(["check"], 2), (QUICK, 1)]:
            done = self.clvitals(*arguments)
            self.assertEqual(done.returncode, status)
            self.assertRegex(done.stdout, "device_busy.*paused until")
        self.assertEqual(self.clvitals(*QUICK, "--device=cpu").returncode, 0)
        self.assertIn("paused", [reason["code"] for reason in daemon.health()["reasons"]])
        self.assertEqual(daemon.metrics()["clvitals_sensors_paused"], 1)
        self.assertEqual((daemon.children("sampler"), daemon.children("probe")), ([], []))
        self.assertEqual(daemon.get("/events?kind=paused")["events"][0]["note"], "a reset")

    def test_with_few_descriptors_it_accepts_again_after_a_crowd(self):
        self.launcher = ["prlimit", "--nofile=48"]
        daemon = self.serve()
        self.assertEqual(resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE), (48, 48))
        for _ in range(3):
            crowd = [socket.create_connection((daemon.host, daemon.port)) for _ in range(68)]
            self.assertEqual(self.clvitals("baselines").returncode, 0)
            for client in crowd:
                client.close()
            self.assertEqual(daemon.get("/healthz"), {"status": "ok"})


class Scope(OwnerTest):
    def test_every_device_that_is_named_counts(self):
        self.add_busy_cards(sound_card(1, RemappedRows=[0, 1, 0, 1]), sound_card(2))
        self.watch()
        both = (1, {GPU: "faulty", SECOND: "unknown"})
        self.assertEqual(self.check(f"--device={GPU}", f"--device={SECOND}"), both)
        self.assertEqual(self.check(f"--device={SECOND}, {GPU},nothing"), both)
        self.assertEqual(self.check(f"--device={SECOND}"), (2, {SECOND: "unknown"}))
        self.assertIn("--device is empty", self.clvitals("check", "--device=").stderr)

    def test_a_command_under_a_mask_works_on_its_own_cards_and_misses_none(self):
        everything = paced_gpus(2)
        icd = self.add_driver(everything)
        nvml = self.add_nvml(sound_card(1, RemappedRows=[0, 1, 0, 1]), sound_card(2))
        expected = "--set=health.expected_gpus=2"
        daemon = self.watch("health.expected_gpus=2")
        daemon.get("/devices")
        icd.set(devices=everything["devices"][1:])  # as the driver obeys the mask
        self.env["CUDA_VISIBLE_DEVICES"] = "1"
        listed = json.loads(self.clvitals(*QUICK, "--device=gpu:0", "--json").stdout)
        self.assertEqual(listed["device"], SECOND)
        checked = json.loads(self.clvitals("check", "--device=gpu:0,machine", "--json").stdout)
        self.assertEqual(checked["job"]["device"], f"{SECOND},machine")
        daemon.stop()
        self.env["GPU_DEVICE_ORDINAL"] = self.env.pop("CUDA_VISIBLE_DEVICES")
        self.assertEqual(self.check(expected), (0, {SECOND: "healthy"}))

        # A lost card may be the very one that the mask was meant to name.
        del self.env["GPU_DEVICE_ORDINAL"]
        nvml.set(cards=[sound_card(1), sound_card(2, ComputeRunningProcesses_v3=[[40, MIB]])])
        daemon = self.watch()
        eventually(lambda: daemon.health()["status"] == "healthy")
        self.env["CUDA_VISIBLE_DEVICES"] = "0"
        self.assertEqual(self.check(), (2, {SECOND: "unknown"}))
        nvml.set(cards=[sound_card(1, lost=True),
                        sound_card(2, ComputeRunningProcesses_v3=[[40, MIB]])])
        eventually(lambda: daemon.health()["status"] == "faulty")
        self.assertEqual(self.check(), (1, {GPU: "faulty", SECOND: "unknown"}))


class OtherUsers(OwnerTest):
    def test_an_ordinary_user_can_find_a_fault_and_cannot_hide_it(self):
        icd = self.add_driver(paced_gpus())
        self.add_nvml(sound_card(1))
        icd.set(spoil={"kernel": "stream_copy", "offset": 4000, "flip": "1"})
        self.state_options = [f"--set=history.system_dir={self.history.parent}"]
        daemon = self.watch()
        self.launcher = AS_NOBODY + CAN_READ
        self.dir.chmod(0o777)  # for the sanitizers' reports
        self.assertEqual(self.check(), (1, {GPU: "faulty"}))
        self.assertEqual(daemon.health()["status"], "faulty")

        icd.set()
        job_id = daemon.submit("pi", n=1000, seconds=600)
        for arguments in (["clear", "--device=all"], ["baselines", "--reset"], [*QUICK, "--force"],
                          ["mark", "--device=all", "--note=x"]):
            done = self.clvitals(*arguments)
            self.assertEqual(done.returncode, 1)
            self.assertIn("use sudo", done.stderr)

        def curl(method, path, *options):
            return subprocess.run(
                [*self.launcher, "curl", "-s", "-o/dev/null", "-w%{http_code}", "-X", method,
                 *options, f"http://127.0.0.1:{daemon.port}{path}"], capture_output=True).stdout
        self.assertEqual([curl("DELETE", "/health/all"), curl("DELETE", "/baselines/all"),
                          curl("POST", "/sensors/pause", "-d", '{"seconds": 86400}'),
                          curl("DELETE", f"/jobs/{job_id}", "--unix-socket",
                               self.history.with_suffix(".sock")),
                          curl("GET", "/owner"), curl("DELETE", f"/jobs/{job_id}")],
                         [b"403"] * 4 + [b"404", b"200"])
        self.assertEqual(daemon.health()["status"], "faulty")
        self.assertEqual(daemon.request("DELETE", "/health/all?note=reseated").status, 200)
        self.assertHas(daemon.get("/events?kind=cleared")["events"][0], by="root", note="reseated",
                       code="wrong_result", serial="S1")
