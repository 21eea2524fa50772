"""What the tests of verdicts share."""
import json

from fake_opencl import paced_gpus
from fake_sensors import MIB, SensorTest, sound_card
from machine import eventually

SPOIL = {"kernel": "stream_copy", "offset": 4000, "flip": "1"}
# A check leaves such a card alone, and so costs no run.
BUSY = {"ComputeRunningProcesses_v3": [[40, MIB]]}


def slot(bus):
    return f"pci-0000-{bus:02x}-00-0"


def in_slot(card, bus):
    return {**card, "PciInfo_v3": sound_card(bus)["PciInfo_v3"]}


def reasons(health):
    """{(device, code): its message}, with None for the machine."""
    return {(entry.get("id"), reason["code"]): reason["message"]
            for entry in [health, *health["devices"]] for reason in entry["reasons"]}


def summary(health):
    """{device: its status, and each reason's code and action}"""
    return {entry["id"]: " ".join([entry["status"], *(f"{reason['code']}:{reason['action']}"
                                                      for reason in entry["reasons"])])
            for entry in health["devices"]}


class HealthTest(SensorTest):
    def add_cards(self, count=1, **properties):
        self.icd = self.add_driver(paced_gpus(count, **properties))
        self.nvml = self.add_nvml(*(sound_card(bus + 1) for bus in range(count)))

    def check(self, code, status, *options):
        done = self.clvitals("check", "--json", *options)
        verdict = json.loads(done.stdout)
        self.assertEqual((done.returncode, verdict["status"]), (code, status), verdict["reason"])
        return verdict

    def await_equal(self, look, expected):
        try:
            eventually(lambda: look() == expected)
        except AssertionError:
            self.assertEqual(look(), expected)

    def await_reasons(self, daemon, status, *expected):
        self.await_equal(lambda: ((health := daemon.health())["status"], set(reasons(health))),
                         (status, set(expected)))
        return reasons(daemon.health())

    def read_afresh(self, daemon):
        """Some readings are taken only now and then, but a pause ends with all of them."""
        daemon.request("POST", "/sensors/pause", {"seconds": 0.01})
        eventually(lambda: (None, "paused") not in reasons(daemon.health()))
