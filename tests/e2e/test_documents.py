"""Runs the commands of the runbook and the README, as they stand there, on a fake card."""
import os
import re
import shlex
import signal
import subprocess

from fake_node import NodeTest
from machine import BINARY, ROOT, eventually

NEEDS_GPU = "# needs a GPU"
SPOIL = {"kernel": "stream_copy", "offset": 4000, "flip": "1"}


def read_commands(name):
    """{heading: its commands}: each line of an sh block, and each after a console's prompt."""
    sections, heading, language = {}, "", None
    for line in (ROOT / name).read_text().splitlines():
        if line.lstrip().startswith("```"):
            language = None if language is not None else line.strip("` ")
        elif language is None and line.startswith("#"):
            heading = line.strip("# ")
        elif language in ("sh", "bash") and line.strip() or language and line.startswith("$ "):
            sections.setdefault(heading, []).append(line.removeprefix("$ "))
    return sections


class DocumentTest(NodeTest):
    def setUp(self):
        super().setUp()
        self.add_node(1)
        self.daemon = self.watch()
        self.work, self.programs = self.dir / "work", self.dir / "bin"
        self.work.mkdir()
        self.programs.mkdir()
        self.env["PATH"] = f"{self.programs}:{self.env['PATH']}"
        options = shlex.join(map(str, self.command()[1:]))
        self.add_program("clvitals", f'exec {shlex.quote(str(BINARY.resolve()))} "$@" {options}')

    def add_program(self, name, script):
        (self.programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.programs / name).chmod(0o755)

    def shell(self, command, status=0):
        """Only the places and the lengths of tests differ from the document."""
        for pattern, ours in [("/var/lib/clvitals", self.history.parent),
                              ("/var/backups", self.dir),
                              ("localhost:8080", f"localhost:{self.daemon.port}"),
                              (r"(?<=--duration )\w+|(?<=seconds=)\w+", "1s")]:
            command = re.sub(pattern, str(ours), command)
        done = subprocess.run(["sh", "-c", command], env=self.env, cwd=self.work, text=True,
                              capture_output=True, timeout=200)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout


class Runbook(DocumentTest):
    SECTIONS = read_commands("docs/runbook.md")

    def setUp(self):
        super().setUp()
        self.add_program("scontrol", f'echo "$*" >>{self.dir}/scontrol.log')

    def follow(self, commands, failing=None, in_place_of_gpu=None):
        """Returns the last output of each of clvitals's commands, by its name."""
        outputs = {}
        for command in commands:
            words = command.split()
            if command.endswith(NEEDS_GPU):
                self.assertEqual(self.daemon.children("sampler") + self.daemon.children("engine"),
                                 [], "the card is still held")
                in_place_of_gpu()
            elif command == "systemctl stop clvitals":
                self.assertEqual(self.daemon.stop(), 0)
            elif command == "systemctl start clvitals":
                self.daemon = self.watch()
            else:
                outputs[words[1]] = self.shell(command, int(words[1] == failing))
        return outputs

    def node_states(self):
        return re.findall(r"State=(\w+)", (self.dir / "scontrol.log").read_text())

    def test_no_section_lacks_its_test(self):
        self.assertEqual(list(self.SECTIONS), [
            "Accepting a node", "Answering an alert", "Returning a card to service",
            "Upgrading a driver", "Restoring a backup"])

    def test_accepting_a_node(self):
        outputs = self.follow(self.SECTIONS["Accepting a node"])
        self.assertIn("\nPASS: 1 of 1 card passed", outputs["accept"])
        report = (self.work / "accepted.html").read_text()
        for words in ("PASS: 1 of 1", "692-2G520", "<svg"):
            self.assertIn(words, report)

    def test_a_whole_day_from_the_fault_to_the_return(self):
        self.change_card(1, Temperature=[83])
        self.reading(self.daemon, lambda card: card["temperature_celsius"]["gpu"] == 83)
        self.icd.set(spoil=SPOIL)
        self.shell("clvitals bench mem_copy", 1)
        eventually(lambda: not self.daemon.get("/jobs?state=running")["jobs"])
        since = self.daemon.health()["devices"][0]["reasons"][0]["since"]
        self.env["TZ"] = "UTC"

        alert = self.follow(self.SECTIONS["Answering an alert"], failing="status")
        self.assertIn("[wrong_result]", alert["status"])
        self.assertIn(since[:19].replace("T", " "), alert["status"])
        self.assertIn("wrong_result", alert["events"])
        self.assertIn("83C", alert["readings"])
        self.assertIn("clvitals bench mem_copy seed=", (self.work / "card.html").read_text())

        back = self.follow(self.SECTIONS["Returning a card to service"],
                           in_place_of_gpu=self.icd.set)
        self.assertEqual((self.daemon.health()["status"], self.node_states()),
                         ("healthy", ["DRAIN", "RESUME"]))
        log = " ".join(back["events"].split())
        for words in ("wrong_result", "a user saw NaNs", "paused", "resetting card 0", "resumed",
                      "cleared", "reset, passed deep_screen"):
            self.assertIn(words, log)
        story = [(event["kind"], event["code"])
                 for event in reversed(self.daemon.get("/events")["events"])]
        self.assertEqual(story, [
            ("card_added", None), ("raised", "wrong_result"), ("raised", "marked"),
            ("paused", None), ("resumed", None), ("cleared", "marked"),
            ("cleared", "wrong_result")])

    def test_upgrading_a_driver(self):
        outputs = self.follow(self.SECTIONS["Upgrading a driver"],
                              in_place_of_gpu=lambda: self.nvml.set(driver_version="999.1"))
        self.assertIn("to 999.1", " ".join(outputs["events"].split()))
        self.assertEqual(self.node_states(), ["DRAIN", "RESUME"])
        self.assertEqual(self.daemon.get("/baselines")["baselines"], [])

    def test_restoring_a_backup(self):
        self.shell("clvitals bench fp32")
        commands = self.SECTIONS["Restoring a backup"]
        stop = commands.index("systemctl stop clvitals")
        backup, restore = commands[:stop], commands[stop:]
        self.follow(backup)
        self.shell("clvitals bench int32")
        self.shell("clvitals mark --device 0 --note 'after the backup'")
        self.assertIn("after the backup", self.follow(restore, failing="status")["status"])
        self.assertEqual([job["workload"] for job in self.daemon.get("/jobs")["jobs"]], ["fp32"])


class Readme(DocumentTest):
    def start(self, command, arguments):
        """Runs a make goal that serves, with nothing installed or built. Returns its port."""
        done = [f"--assume-old={goal}" for goal in ("deps", "all", "fakes", "build/clvitals")]
        log = self.dir / "make.log"
        with open(log, "w") as output:
            process = subprocess.Popen(
                [*shlex.split(command, comments=True), "-C", ROOT, *done, f"ARGS={arguments}"],
                env=self.env, stdout=output, stderr=output, start_new_session=True)
        self.addCleanup(process.wait)
        self.addCleanup(os.killpg, process.pid, signal.SIGTERM)

        def find_port():
            self.assertIsNone(process.poll(), log.read_text())
            return re.search(r"http://127.0.0.1:(\d+)", log.read_text())
        return int(eventually(find_port, 100)[1])

    def test_each_command_runs_or_needs_a_gpu(self):
        self.daemon.stop()
        (self.work / "build").symlink_to(self.programs)
        text = (ROOT / "README.md").read_text()
        commands = sum(read_commands("README.md").values(), [])
        for command in commands:
            if command.startswith("make deps run"):
                options = shlex.join(map(str, self.command()[1:]))
                self.daemon.port = self.start(command, f"--listen=127.0.0.1:0 {options}")
            elif command.startswith("make deps test"):  # which is what runs this test
                self.assertIn("\nmake deps test\n", (ROOT / ".ci/run").read_text())
            elif not command.endswith(NEEDS_GPU):
                self.assertNotRegex(self.shell(command), r'"error":\s*{', command)
        self.assertEqual(self.daemon.get("/jobs")["jobs"][0]["state"], "done")
        for command in re.findall("`(make .*?)`", text):
            self.daemon.port = self.start(command, "127.0.0.1:0")
            self.assertTrue(self.daemon.get("/devices")["devices"])
