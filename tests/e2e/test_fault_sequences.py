"""Random sequences of faults and mishaps. No fault may end but by its stated remedy, and /health,
/metrics and `check` must agree.

For a longer run: test_fault_sequences.py SEQUENCES STEPS [FIRST_SEED]
"""
import json
import random
import re
import resource
import signal
import sys
import unittest

from fake_opencl import paced_gpus
from fake_sensors import sound_card, uuid_line, write_tree, xid_line
from machine import eventually
from verdicts import BUSY, SPOIL, HealthTest, in_slot, slot

FULL_DISK_BYTES = 40000  # the file of faults fits, as its room is taken beforehand
CHARGED_J = 1000
# What hides a card's state, and not the fact that it is there.
VEILS = {"no counters": {"errors": {"TotalEccErrors": 3, "TotalEnergyConsumption": 3}},
         "no readings": {"failing": 3}}


class Card:
    def __init__(self, number):
        self.number = self.bus = number
        self.serial = f"S{number}"
        self.faults = set()
        self.energy_j = CHARGED_J
        self.veil = None

    @property
    def is_in(self):
        return "card_lost" not in self.faults

    def to_nvml(self, busy):
        errors = int("uncorrectable_ecc" in self.faults)
        return in_slot(sound_card(self.number, **{
            "TotalEccErrors": [0, errors, 0, errors], "hidden": not self.is_in,
            "TotalEnergyConsumption": [self.energy_j * 1000, 0], **(BUSY if busy else {}),
            **({"failing": 999} if "card_unreadable" in self.faults else {}),
            **VEILS.get(self.veil, {})}), self.bus)


def faults_by_serial(health):
    found = {entry["serial"]: {part["code"] for reason in entry["reasons"]
                               if reason["status"] == "faulty"
                               for part in [reason, *reason["effects"]]}
             for entry in health["devices"]}
    return {serial: codes for serial, codes in found.items() if codes}


def shown(health):
    """What all three views have: the devices' statuses, and every reason."""
    return ({entry["id"]: entry["status"] for entry in health["devices"]},
            {(entry.get("id", ""), reason["code"])
             for entry in [health, *health["devices"]] for reason in entry["reasons"]})


def shown_in_metrics(metrics):
    def series(name):
        return [dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', key))
                for key, value in metrics.items() if key.startswith(name + "{") and value]
    machine, = series("clvitals_health")
    return (machine["status"],
            {labels["device"]: labels["status"] for labels in series("clvitals_device_health")},
            {(labels.get("device", ""), labels["code"])
             for labels in series("clvitals_health_reason")})


class FaultSequences(HealthTest):
    seed = 4460  # whose first steps include one of each kind
    steps = 25

    def setUp(self):
        super().setUp()
        self.random = random.Random(self.seed)
        self.cards = [Card(number) for number in (1, 2, 3)]
        self.boots = 0
        self.is_paused = self.is_full = self.is_nvml_dead = False
        self.icd = self.add_driver(paced_gpus(3))
        self.nvml = self.add_nvml()
        self.story = []

    def publish(self, busy=True, **driver_faults):
        listings = [self.icd.base["devices"][card.bus - 1] for card in self.cards if card.is_in]
        # With no readings a card is not seen to be busy, so its check has to be stopped otherwise.
        self.icd.set(devices=listings, hang="clCreateContext" * busy, **driver_faults)
        self.nvml.set(cards=[card.to_nvml(busy) for card in self.cards],
                      errors={"Init": 9} if self.is_nvml_dead else {})
        write_tree(self.dir / "proc", {"sys/kernel/random/boot_id": f"boot-{self.boots}"})

    def start(self):
        self.launcher = ["prlimit", f"--fsize={FULL_DISK_BYTES}:-1"] * self.is_full
        self.daemon = self.watch()
        self.launcher = []
        self.is_paused = False

    def stop(self):
        self.daemon.process.send_signal(self.random.choice([signal.SIGKILL, signal.SIGTERM]))
        self.daemon.process.wait()

    def set_pause(self, is_paused):
        self.is_paused = is_paused
        self.daemon.request("POST", "/sensors/pause", {"seconds": 3600 * is_paused})

    def set_disk(self, is_full):
        self.is_full = is_full
        resource.prlimit(self.daemon.process.pid, resource.RLIMIT_FSIZE,
                         (FULL_DISK_BYTES if is_full else -1, -1))
        if not is_full:
            eventually(lambda: not any(reason["code"].startswith("history")
                                       for reason in self.daemon.health()["reasons"]))

    def change(self, *ways):
        """Lets the daemon meet the machine as it now is, in one of these ways."""
        way = self.random.choice(ways)
        self.story[-1] += f" ({way})"
        if way == "down":
            self.stop()
        elif way == "paused":
            self.set_pause(True)
        self.publish()
        if way == "down":
            self.start()
        elif way == "paused":
            self.set_pause(False)

    def expected(self):
        return {card.serial: card.faults for card in self.cards if card.faults}

    def await_truth(self):
        """With nothing hidden, exactly the true faults are held."""
        def look():
            entries = self.daemon.get("/sensors")["sensors"]
            listed = self.daemon.get("/devices")["devices"]
            return (faults_by_serial(self.daemon.health()),
                    {entry["serial"]: (entry["device"], entry["energy_joules_total"])
                     for entry in entries if entry["up"]},
                    {entry["id"] for entry in listed if entry["platform_id"]})
        inside = [card for card in self.cards if card.is_in]
        self.await_equal(look, (self.expected(),
                                {card.serial: (slot(card.bus), card.energy_j) for card in inside
                                 if "card_unreadable" not in card.faults},
                                {slot(card.bus) for card in inside}))

    def unveil(self):
        if self.is_paused or self.is_nvml_dead or any(card.veil for card in self.cards):
            self.is_nvml_dead = False
            for card in self.cards:
                card.veil = None
            self.change("paused")
        self.await_truth()

    # Faults. Each is for a card that is in the machine and gives readings.

    def xid(self, card):
        card.faults.add("hardware_xid")
        self.log_kernel(uuid_line(card.bus, sound_card(card.number)), xid_line(card.bus, 62))
        self.change("live", "down", "paused")

    def memory_error(self, card):
        card.faults.add("uncorrectable_ecc")
        self.change("down", "paused")

    def go_silent(self, card):
        card.faults.add("card_unreadable")
        self.change("live", "down", "paused")

    def vanish(self, card):
        card.faults.add("card_lost")
        self.change("live", "down", "paused")

    def compute_wrongly(self, card):
        self.set_disk(False)  # the driver's compiler needs room
        self.publish(busy=False, spoil=SPOIL)
        self.clvitals("bench", "mem_copy", "seconds=0", f"--device={slot(card.bus)}")
        self.publish()
        card.faults.add("wrong_result")

    def mark(self, card):
        card.faults.add("marked")
        done = self.clvitals("mark", f"--device={card.serial}", "--note=by hand")
        self.assertIn(done.returncode, (0, self.is_full), done.stderr)

    # Remedies. Each needs room on the disk, or a restart would undo it.

    def cure(self, card, *actions):
        entry, = [entry for entry in self.daemon.health()["devices"]
                  if entry["serial"] == card.serial]
        card.faults -= {"uncorrectable_ecc", "card_unreadable"}
        if any(reason["code"] == "hardware_xid" and reason["action"] in actions
               for reason in entry["reasons"]):
            card.faults.remove("hardware_xid")

    def reset(self, card):
        self.cure(card, "reset")
        card.energy_j = 1
        self.change("down", "paused")
        self.await_truth()
        card.energy_j = CHARGED_J
        self.change("live")

    def reboot(self, _):
        for card in self.cards:
            if card.is_in:
                self.cure(card, "reset", "reboot")
        self.stop()
        self.boots += 1
        self.kernel_log.write_text("")
        self.publish()
        self.start()

    def clear(self, card):
        card.faults -= {"wrong_result", "hardware_xid", "marked"}
        self.assertEqual(self.clvitals("clear", f"--device={slot(card.bus)}").returncode, 0)

    def put_back(self, card):
        card.faults.remove("card_lost")
        self.change("down", "paused")

    # Mishaps, which cure nothing.

    def veil(self, card):
        card.veil = self.random.choice(list(VEILS))
        if "card_unreadable" not in card.faults:
            self.change("live", "down", "paused")

    def kill_nvml(self, _):
        self.is_nvml_dead = True
        self.change("down", "paused")

    def swap(self, card):
        self.unveil()
        other = self.random.choice([other for other in self.cards if other is not card])
        card.bus, other.bus = other.bus, card.bus
        # A card that is seen to leave is lost until it gives readings again.
        is_silent = "card_unreadable" in card.faults | other.faults
        self.change("down", *["live", "paused"] * (not is_silent))
        self.await_truth()

    def pause(self, _):
        self.set_pause(not self.is_paused)

    def restart(self, _):
        self.change("down")

    def fill_disk(self, _):
        self.set_disk(not self.is_full)

    def check_idle(self, _):
        self.unveil()
        self.set_disk(False)
        self.publish(busy=False)
        verdict = json.loads(self.clvitals("check", "--json").stdout)
        health = self.daemon.health()
        self.assertEqual((verdict["status"], shown(verdict)), (health["status"], shown(health)))
        self.publish()
        # The fake NVML does not list an engine, so the busy process would be taken for ours.
        eventually(lambda: not self.daemon.children("engine"))

    def take_step(self):
        card = self.random.choice(self.cards)
        faults = [self.xid, self.memory_error, self.go_silent, self.vanish, self.mark,
                  self.compute_wrongly]
        remedies = [self.reset, self.clear, self.put_back, self.reboot]
        mishaps = [self.veil, self.kill_nvml, self.swap, self.pause, self.restart, self.fill_disk,
                   self.check_idle]
        step = self.random.choice(faults + remedies * 2 + mishaps * 2)
        if step in (self.compute_wrongly, self.check_idle):
            is_possible = self.random.random() < 0.5  # these take the most time
        else:
            is_possible = step != self.reboot or all(card.is_in for card in self.cards)
        if step in faults:
            is_possible &= not card.faults & {"card_lost", "card_unreadable"}
        elif step in remedies:
            is_possible &= card.is_in != (step == self.put_back)
            # The operator's word stands for as long as no reading contradicts it.
            is_possible &= step != self.clear or "card_unreadable" not in card.faults
        if not is_possible:
            return False
        self.story.append(f"{step.__name__} {card.serial}")
        if step in remedies:
            self.set_disk(False)
        if step not in mishaps:
            self.unveil()
        step(card)
        if step not in mishaps:
            self.await_truth()
        return True

    def assert_faults_are_held(self, health):
        held = faults_by_serial(health)
        for serial, faults in self.expected().items():
            self.assertLessEqual(faults, held.get(serial, set()), serial)
        self.assertEqual(health["status"] == "faulty", bool(self.expected()), health)

    def views_agree(self):
        """False if the verdict changed while they were being asked."""
        before = self.daemon.health()
        metrics = self.daemon.metrics()
        done = self.clvitals("check", "--json", "--set=bench.stall_timeout=0.5s")
        checked = json.loads(done.stdout)
        after = self.daemon.health()
        for health in (before, checked, after):
            self.assert_faults_are_held(health)
        # The cards are busy, so the check can tell of faults alone.
        self.assertEqual(done.returncode, 1 if self.expected() else 2)
        if shown(before) != shown(after):
            return False
        self.assertEqual(shown_in_metrics(metrics), (after["status"], *shown(after)))
        self.assertEqual(shown(checked)[1], shown(after)[1])
        return True

    def test_no_fault_ends_but_by_its_remedy_and_all_views_agree(self):
        self.publish()
        self.start()
        self.await_truth()
        eventually(self.views_agree)
        try:
            while len(self.story) < self.steps:
                if self.take_step():
                    eventually(self.views_agree)
            self.unveil()
        except AssertionError as error:
            events = re.findall(r".*: (?:machine|pci-.*\)): .*\n", self.daemon.output())
            raise AssertionError(f"seed {self.seed}: {'; '.join(self.story)}\n"
                                 f"{''.join(events)}") from error


def main(sequences, steps, first_seed=1):
    suite = unittest.TestSuite()
    for seed in range(first_seed, first_seed + sequences):
        test, = unittest.defaultTestLoader.loadTestsFromTestCase(FaultSequences)
        test.seed, test.steps = seed, steps
        suite.addTest(test)
    return not unittest.TextTestRunner().run(suite).wasSuccessful()


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
