"""The samples in config/ that act on a verdict."""
import json
import re
import shlex
import subprocess

from fake_opencl import paced_gpus
from fake_sensors import MIB, SensorTest, sound_card
from fake_tenants import TenantTest
from machine import ROOT, eventually

BUSY = {"ComputeRunningProcesses_v3": [[40, MIB]]}
BROKEN = {"RemappedRows": [0, 1, 0, 1]}


class Samples(SensorTest):
    def test_every_alert_fires_and_stays_quiet_as_its_cases_say(self):
        cases = ROOT / "tests/prometheus/rules_test.yml"
        rules = (ROOT / "config/prometheus/rules.yml").read_text()
        self.assertEqual(set(re.findall(r"alert: (\w+)", rules)),
                         set(re.findall(r"alertname: (\w+)", cases.read_text())))
        for command in (["test", "rules", cases],
                        ["check", "config", ROOT / "config/prometheus/prometheus.yml"]):
            done = subprocess.run(["promtool", *command], capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


class Slurm(TenantTest):
    DRAIN = "scontrol update NodeName=n1 State=DRAIN Reason=clvitals: faulty: "

    def slurm(self, name, program=None, settings=(), **variables):
        """Runs a script as a site has edited it. Gives its status, and what it told whom."""
        script = (ROOT / f"config/slurm/clvitals-{name}.sh").read_text()
        script = script.replace("/var/lib/clvitals", f"{self.dir}/state")
        for setting in settings:
            script = re.sub(f"(?m)^{setting.split('=')[0]}=", setting, script)
        program = program or shlex.join(map(str, self.command("--set=sensors.processes=on")))
        stand_ins = (f'clvitals() {{ {program} "$@"; }}; scontrol() {{ echo scontrol "$@"; }}; '
                     'logger() { echo logger "$@"; }\n')
        done = subprocess.run(["sh", "-c", stand_ins + script], text=True, capture_output=True,
                              env={**self.env, "SLURMD_NODENAME": "n1", **variables})
        return done.returncode, done.stdout

    def assertDrains(self, outcome, status):
        self.assertEqual(outcome[0], status, outcome)
        self.assertIn(self.DRAIN, outcome[1])

    def test_it_drains_for_a_faulty_card_and_not_for_a_busy_one(self):
        self.add_driver(paced_gpus())
        nvml = self.add_nvml(sound_card(1, **BUSY))
        self.watch_tenants()
        for name in ("prolog", "health-check"):
            status, told = self.slurm(name)
            self.assertEqual((status, "scontrol" in told), (0, False), told)
            # A busy card is usual for a prolog, but the health check runs on idle nodes.
            self.assertEqual("NOT CHECKED" in told, name == "health-check", told)
        nvml.set(cards=[sound_card(1, **BROKEN, **BUSY)])
        rule, = json.loads(
            (ROOT / "config/kubernetes/node-problem-detector.json").read_text())["rules"]
        eventually(lambda: self.clvitals(*rule["args"]).returncode == 1)
        self.assertDrains(self.slurm("prolog"), 1)
        self.assertDrains(self.slurm("health-check"), 0)

    def test_a_mistyped_setting_or_a_missing_program_is_logged_and_a_stored_fault_drains(self):
        self.add_nvml(sound_card(1, **BROKEN))
        (self.dir / "typo.conf").write_text("[bench]\nmax_paralel = 2\n")
        mistyped = shlex.join(map(str, self.command(f"--config={self.dir}/typo.conf")))
        for is_stored in (False, True):
            if is_stored:
                self.assertEqual(self.clvitals("check").returncode, 1)
            for program, cause in [(mistyped, "max_paralel"), (f"{self.dir}/gone", "not found")]:
                for name in ("prolog", "health-check"):
                    status, told = self.slurm(name, program, SLURM_JOB_GPUS="0")
                    self.assertRegex(told, f"logger .*daemon.err .*NOT CHECKED.*{cause}")
                    self.assertEqual((status, self.DRAIN in told),
                                     (is_stored and name == "prolog", is_stored), told)

    def test_the_prolog_tests_only_the_jobs_cards(self):
        self.add_driver(paced_gpus(3))
        self.add_nvml(sound_card(1, MinorNumber=2, **BROKEN), sound_card(2, MinorNumber=1),
                      sound_card(3, MinorNumber=0))
        daemon = self.watch_tenants()
        # The job starts on its sound card, and the fault on the other keeps new jobs away.
        self.assertDrains(self.slurm("prolog", SLURM_JOB_GPUS="1", CUDA_VISIBLE_DEVICES="0"), 0)
        job, = daemon.get("/jobs")["jobs"]
        self.assertEqual({result["device"] for result in job["results"]}, {"pci-0000-02-00-0"})
        # Slurm may mean the third card, or /dev/nvidia2, which is the faulty one.
        self.assertDrains(self.slurm("prolog", SLURM_JOB_GPUS="2"), 1)
        for settings, variables, cards in [
                ([], {"SLURM_JOB_GPUS": "0,10"}, "0,10"),
                (["numbering=nvidia"], {"SLURM_JOB_GPUS": "0,10"}, "nvidia0,nvidia10"),
                ([], {"SLURM_JOB_GPUS": "9", "CUDA_VISIBLE_DEVICES": "MIG-12ab"}, "MIG-12ab")]:
            told = self.slurm("prolog", "echo", settings, **variables)[1]
            self.assertIn(f"check --device {cards},machine", told)

    def test_the_epilog_prints_what_the_job_held_and_never_fails(self):
        self.add_nvml(sound_card(1), sound_card(2))
        job = {"settings": [f"hpc_job_dir={self.job_dir}"], "SLURM_JOB_ID": "77",
               "SLURM_JOB_GPUS": "0,1"}
        status, told = self.slurm("epilog", **{**job, "settings": []})
        self.assertEqual(status, 0)
        self.assertRegex(told, "logger .*daemon.err .*needs the daemon")
        daemon = self.watch_tenants()
        (self.job_dir / "1").write_text("7\n")
        self.assertEqual(self.slurm("prolog", "true", **job)[0], 0)
        eventually(lambda: [entry for entry in daemon.get("/usage?device=0,S2")["usage"]
                            if entry["slurm_job"] == "77" and len(entry["cards"]) == 2
                            and entry["seconds"] > 0.5])
        status, told = self.slurm("epilog", **job)
        self.assertEqual(status, 0)
        self.assertRegex(told, r"TIME +IDLE +BUSY +ENERGY\njob 77 +ended +2 +>?\d+s +\d+s +0% ")
        self.assertEqual([(self.job_dir / index).read_text() for index in "01"], ["", "7\n"])
