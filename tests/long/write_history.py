"""Has a clvitals write a history with something of everything, and checks that this build shows
all of it as that one does.

Usage: write_history.py WRITER [MORE_JOBS]. With no further jobs, it also replaces the tests'
fixture of the writer's format.
"""
import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

from rig import ROOT, Rig, eventually, paced_gpus
from sick_machine import (BROKEN, HOPPER, SETTINGS, SLOW, SOUND, SYMPTOMS, WRONG, SickMachine,
                          cards, compare_replies, last_cards, read_replies)

SPOIL = {"kernel": "stream_copy", "offset": 4000, "flip": "1"}


class Writer(Rig, SickMachine):
    binary = None  # in place of this build

    def command(self, *arguments):
        command = super().command(*arguments)
        if not self.binary:
            return command
        has_log = b"sensors.kernel_log" in Path(self.binary).read_bytes()
        return [self.binary,
                *(word for word in command[1:] if has_log or "kernel_log" not in str(word))]

    def run_jobs(self, daemon, more_jobs):
        def run(workload, device, **params):
            return daemon.finish(daemon.submit(workload, device, **params))
        for device in (SOUND, SLOW):
            run("fp32", device)
            run("gemm", device)
        for device in (f"{SOUND}-second", "cpu"):
            run("mem_copy", device, n=1000, seconds=0)
        run("fp32", f"{SOUND}-second")
        self.clvitals("bench", "pi", "n=1000", "seconds=0", "--force", f"--device={SOUND}")
        for number in range(more_jobs):
            run(["pi", "arith", "mem_copy"][number % 3], "all", n=1000 + number, seconds=0)
        cancelled = daemon.submit("pi", SOUND, n=1000, seconds=600)
        daemon.request("DELETE", f"/jobs/{cancelled}")
        daemon.finish(cancelled)

    def cause_faults(self, daemon):
        def run_afresh(fake, workload, device, **script):
            fake.set(**script)
            self.clvitals("bench", workload, f"--device={device}")
            fake.set()
        self.nvml.set(cards=cards(6, SYMPTOMS), xids=[[1, 48], [1, 119]])
        daemon.stop()
        run_afresh(self.icd, "check", WRONG, spoil=SPOIL)
        self.nvml.set(cards=cards(6, SYMPTOMS))
        run_afresh(self.second, "mem_copy", f"{SOUND}-second", spoil=SPOIL)
        run_afresh(self.second, "fp32", f"{SOUND}-second", slowness=[2])
        for workload in ("fp32", "gemm"):
            run_afresh(self.icd, workload, SLOW, slowness=[2] * 6)
        for _ in range(2):
            run_afresh(self.icd, "check", BROKEN, abort="clCreateContext")

    def lose_a_card_and_crash(self):
        daemon = self.watch(*SETTINGS)
        self.reading(daemon, lambda entry: entry["up"], 5)
        self.nvml.set(cards=cards(5, SYMPTOMS))
        self.icd.set(**paced_gpus(5, **HOPPER))
        eventually(lambda: "card_lost" in str(daemon.health()))
        daemon.stop()
        self.nvml.set(cards=last_cards())
        daemon = self.watch(*SETTINGS)
        running = daemon.submit("pi", SOUND, n=1000, seconds=600)
        eventually(lambda: daemon.get(f"/jobs/{running}")["state"] == "running")
        daemon.submit("arith", SOUND, n=1000)
        daemon.process.kill()
        daemon.process.wait()

    def write(self, more_jobs):
        self.add_cards()
        daemon = self.watch(*SETTINGS)
        self.run_jobs(daemon, more_jobs)
        self.cause_faults(daemon)
        self.lose_a_card_and_crash()

    def read(self):
        daemon = self.watch(*SETTINGS)
        replies = read_replies(daemon)
        daemon.stop()
        return replies


def save_fixture(history, replies):
    with contextlib.closing(sqlite3.connect(history)) as database:
        (version, application), = database.execute(
            "SELECT * FROM pragma_user_version, pragma_application_id")
    dump = subprocess.check_output(["sqlite3", history, ".dump"], text=True)
    stem = ROOT / f"tests/e2e/history-{version}"
    stem.with_suffix(".sql").write_text(
        f"-- A history in format {version}, from tests/long/write_history.py. It must open in "
        f"every later release.\nPRAGMA application_id = {application};\n"
        f"PRAGMA user_version = {version};\n{dump}")
    for entry in [replies["health"], *replies["health"]["devices"]]:
        for reason in entry["reasons"]:
            del reason["hint"]  # it names the scratch directory
    stem.with_suffix(".json").write_text(json.dumps(replies, separators=(",", ":")) + "\n")


def main():
    more_jobs = int(sys.argv[2]) if sys.argv[2:] else 0
    with Writer() as rig:
        rig.binary = sys.argv[1]
        rig.write(more_jobs)
        state, crashed = rig.history.parent, rig.dir / "crashed"
        shutil.copytree(state, crashed, ignore=shutil.ignore_patterns("*.sock"))
        old = rig.read()
        shutil.rmtree(state)
        shutil.copytree(crashed, state)
        if not more_jobs:
            save_fixture(crashed / "history.db", old)
        rig.binary = None
        found = compare_replies(old, rig.read())
    print(*found, f"{len(old['jobs'])} jobs, {sum(len(job['results']) for job in old['jobs'])} "
          f"results, {len(old['baselines'])} baselines: {len(found)} differences", sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
