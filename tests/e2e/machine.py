"""A scratch machine for one test: its drivers, its files, and the clvitals processes on it."""
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CLVITALS", ROOT / "build/sanitized/clvitals"))
PLAIN_BINARY = Path(os.environ.get("CLVITALS", ROOT / "build/clvitals"))
POCL = "pocl-cpu-0"


def eventually(condition, seconds=30):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still false after {seconds} s")
        time.sleep(0.02)
    return value


def children_of(parent_pid, role):
    """The pids of a process's children in a role, zombies included."""
    found = []
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            pid, name, _, parent = Path(f"/proc/{entry}/stat").read_text().split()[:4]
        except OSError:
            continue
        if name == f"(clv-{role})" and int(parent) == parent_pid:
            found.append(int(pid))
    return found


class Fake:
    """A copy of a fake library, and the script beside it."""

    def __init__(self, library, path, script):
        self.path, self.base = path, script
        shutil.copy(ROOT / "build/fakes" / library, path)
        self.set()

    def set(self, **changes):
        """Replaces the last changes to the script."""
        draft = Path(f"{self.path}.draft")
        draft.write_text(json.dumps({**self.base, **changes}))
        draft.rename(f"{self.path}.json")


class Reply:
    def __init__(self, response):
        self.status, self.headers = response.status, response.headers
        self.text = response.read().decode()  # strict, so that bad UTF-8 fails any test

    @property
    def json(self):
        return json.loads(self.text)


class Daemon:
    def __init__(self, command, env, log, stdin=None):
        self.log = log
        self.force_with = None  # the token, if jobs are to be forced
        with open(log, "w") as output:
            self.process = subprocess.Popen(command, env=env, stdin=stdin, stdout=output,
                                            stderr=output)
        eventually(lambda: "listening" in self.output() or self.process.poll() is not None)
        found = re.search(r"listening on https?://\[?(.*?)\]?:(\d+)\n", self.output())
        assert found, self.output()
        self.host, self.port = found[1], int(found[2])

    def output(self):
        return self.log.read_text(errors="replace")

    def request(self, method, path, body=None, headers=None):
        if isinstance(body, dict):
            body = json.dumps(body)
        connection = http.client.HTTPConnection(self.host, self.port, timeout=420)
        try:
            connection.request(method, path, body, headers or {})
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def get(self, path):
        reply = self.request("GET", path)
        assert reply.status == 200, (path, reply.status, reply.text)
        return reply.json

    def submit(self, workload, device="default", **params):
        body = {"workload": workload, "device": device, "params": params,
                "force": bool(self.force_with)}
        reply = self.request("POST", "/bench", body, {"Authorization": f"Bearer {self.force_with}"})
        assert reply.status == 202, reply.text
        return reply.json["id"]

    def finish(self, job_id):
        return self.get(f"/jobs/{job_id}?wait=400")

    def bench(self, workload, device="default", **params):
        """Runs a workload briefly, and returns its one result."""
        params.setdefault("seconds", 0)
        result, = self.finish(self.submit(workload, device, **params))["results"]
        return result

    def metrics(self):
        """The series, as {name and labels: value}."""
        lines = self.request("GET", "/metrics").text.split("\n")[:-1]
        pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
        assert len(pairs) == len(dict(pairs)), "a series appears twice"
        return {series: float(value) for series, value in pairs}

    def health(self):
        reply = self.request("GET", "/health")
        assert reply.status == (503 if reply.json["status"] == "faulty" else 200), reply.text
        return reply.json

    def problems(self):
        return {problem["code"]: problem for problem in self.get("/devices")["problems"]}

    def children(self, role):
        return children_of(self.process.pid, role)

    def stop(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
        try:
            return self.process.wait(20)
        finally:
            self.process.kill()


class MachineTest(unittest.TestCase):
    """Starts with no driver. Any sanitizer's report, from any process, fails the test."""

    maxDiff = None

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(prefix="clvitals-test-"))
        self.addCleanup(shutil.rmtree, self.dir)
        self.addCleanup(self.check_sanitizers)
        self.vendors = self.dir / "vendors"
        self.vendors.mkdir()
        self.kernel_log = self.dir / "kmsg"
        self.kernel_log.touch()
        for root in ("sys", "proc"):
            (self.dir / root).mkdir()
        self.launcher = []
        self.binary = BINARY
        self.daemons = {}
        self.state_options = ["--state-dir", self.dir / "state"]
        self.history = self.dir / "state/history.db"
        self.env = {
            "PATH": os.environ["PATH"],
            "LD_LIBRARY_PATH": f"{self.dir}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":"),
            "OCL_ICD_VENDORS": str(self.vendors),
            "POCL_CACHE_DIR": str(ROOT / "build/pocl-cache"),
            "ASAN_OPTIONS": f"log_path={self.dir}/report:use_sigaltstack=0"
                            ":verify_asan_link_order=0"
                            # The drivers' compilers take twice as long with the defaults.
                            ":quarantine_size_mb=8:malloc_context_size=3",
            "UBSAN_OPTIONS": f"log_path={self.dir}/report",
        }

    def check_sanitizers(self):
        self.assertEqual([path.read_text() for path in self.dir.glob("report.*")], [])

    def skip_sanitizers(self):
        """For a test whose time goes into a driver, and whose host code other tests also run."""
        self.binary = PLAIN_BINARY

    def add_pocl(self):
        (self.vendors / "pocl.icd").write_text("libpocl.so.2\n")

    def add_driver(self, script, name="fake"):
        if "pace" in script:
            self.env["LD_PRELOAD"] = str(shutil.copy(ROOT / "build/fakes/clock.so", self.dir))
        fake = Fake("icd.so", self.dir / f"lib{name}.so", script)
        (self.vendors / f"{name}.icd").write_text(f"{fake.path}\n")
        return fake

    def make_certificate(self, name):
        """Returns the settings that use it."""
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", self.dir / f"{name}.key", "-out",
                        self.dir / f"{name}.pem"], check=True, capture_output=True)
        return (f"http.tls_certificate_file={self.dir}/{name}.pem",
                f"http.tls_key_file={self.dir}/{name}.key")

    def command(self, *arguments):
        return [*self.launcher, self.binary, *arguments, *self.state_options,
                f"--set=sensors.sysfs_root={self.dir}/sys",
                f"--set=sensors.proc_root={self.dir}/proc",
                f"--set=sensors.kernel_log={self.kernel_log}"]

    def clvitals(self, *arguments):
        return subprocess.run(self.command(*arguments), env=self.env, capture_output=True,
                              text=True, timeout=200)

    def serve(self, *settings, listen="127.0.0.1:0", options=()):
        """A state directory has one daemon at a time, so this stops the one that it had."""
        directory = tuple(self.state_options)
        if directory in self.daemons:
            self.daemons[directory].stop()
        arguments = [f"--set={setting}" for setting in settings]
        daemon = Daemon(self.command("serve", "--listen", listen, *arguments, *options), self.env,
                        Path(tempfile.mktemp(".log", dir=self.dir)))
        self.daemons[directory] = daemon
        self.addCleanup(lambda: self.assertIn(daemon.stop(), (0, -signal.SIGKILL), daemon.output()))
        return daemon

    def assertStatus(self, result, status):
        self.assertEqual(result["status"], status, result)
        self.assertEqual(result["value"] is not None, status == "ok", result)

    def assertRefused(self, reply, status, *words):
        self.assertEqual(reply.status, status, reply.text)
        for word in words:
            self.assertIn(word, reply.json["error"]["message"])

    def assertPromtoolClean(self, daemon):
        check = subprocess.run(["promtool", "check", "metrics"], capture_output=True, text=True,
                               input=daemon.request("GET", "/metrics").text)
        self.assertEqual((check.returncode, check.stdout + check.stderr), (0, ""))
