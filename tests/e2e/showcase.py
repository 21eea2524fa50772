"""The demo's cards with all that the page can show: users, a week of readings, and a defect."""
import time

from demo_cards import DemoCards, wave
from fake_opencl import device
from fake_sensors import MIB
from fake_tenants import cgroup_v2
from machine import ROOT
from stored_readings import fill_readings

DEFECTIVE = 2
DEFECTIVE_UNITS = 36
FIRST_PID = 1000


def past_reading(number, time_s):
    load = wave(number, 86400, time_s) * (0.8 + 0.2 * wave(number, 7000, time_s))
    return [load, (3 + 9 * load) * MIB, 38 + 32 * load, 90 + 400 * load, 1.98e9, 2.619e9,
            42 + 25 * load]


class Showcase(DemoCards):
    def __init__(self, machine, count):
        self.used = []
        super().__init__(machine, count)
        self.defect = machine.dir / "defect"
        self.plant("none")
        machine.env["DEFECT"] = str(self.defect)
        machine.env["LD_PRELOAD"] += f" {ROOT}/build/fakes/inject_source.so"

    def plant(self, kind):
        """tests/fakes/inject_source.c explains the line."""
        self.defect.write_text(f"{kind} 16 7 3 flip 1 {DEFECTIVE_UNITS}")

    def listing(self, number):
        """Every unit costs the CPU time, so only the card whose map matters has many."""
        if number != DEFECTIVE:
            return super().listing(number)
        return device(bus=number + 1, name=self.names[number], compute_units=DEFECTIVE_UNITS,
                      memory=32 * MIB, max_alloc=32 * MIB, unified=0, driver_version="1.0-fake")

    def nvidia(self, number):
        processes = [[FIRST_PID + number, 6 * MIB]] * (number in self.used)
        return {**super().nvidia(number), "ComputeRunningProcesses_v3": processes}

    def wait(self, daemon):
        """Until every job has ended, with the diagnosis that follows a wrong result."""
        while any(not job["finished_at"] for job in daemon.get("/jobs?results=false")["jobs"]):
            self.move()
            time.sleep(0.2)

    def stage(self, daemon):
        """Runs jobs on the cards. The second overheats, and the third has a defect."""
        ids = [device["id"] for device in daemon.get("/devices")["devices"]]
        if len(ids) > DEFECTIVE:
            self.plant("fp32_multiply_add")
            daemon.submit("screen", ids[DEFECTIVE], turns=4)
            self.wait(daemon)
            self.plant("none")
        # The Intel cards have a user, so the busy guard may refuse them.
        ids = [each for number, each in enumerate(ids)
               if number != DEFECTIVE and self.kinds[number] != "Intel"]
        for workload, params in [("pi", {"n": 10**6}), *[("fp32", {})] * 3]:
            daemon.submit(workload, ",".join(ids[:8]), **params)
            self.wait(daemon)
        fill_readings(self.machine.history, 7 if len(self.kinds) <= 8 else 0.02, past_reading)
        self.overheat()
        for workload, cards in [("check", ids[:2]), ("fp32", ids[:12])]:
            daemon.submit(workload, ",".join(cards))
            self.wait(daemon)
        self.used = [number for number in range(3, len(self.kinds)) if number % 3]
        for number in self.used:
            self.machine.add_process(FIRST_PID + number, "train", cgroup=cgroup_v2(
                f"/system.slice/slurmstepd.scope/job_{4170 + number // 8}/step_0/user/task_0"))
        self.move()
