"""A sampler process, spoken to as the monitor speaks to it (src/sensors/protocol.h)."""
import json
import socket
import subprocess

from fake_sensors import MIB, SensorTest, sound_card
from machine import BINARY

KEY = "0000:01:00.0"


class Sampler(SensorTest):
    def start(self):
        ours, theirs = socket.socketpair()
        ours.settimeout(30)
        with theirs, ours:
            self.process = subprocess.Popen(["sh", "-c", 'exec "$0" sampler 3<&0', BINARY],
                                            stdin=theirs, env=self.env)
            self.link = ours.makefile("rw")
        self.addCleanup(self.process.wait, 30)
        self.addCleanup(self.link.close)
        self.send(type="start", source=0, interval_ms=3600000, sysfs_root=f"{self.dir}/sys",
                  proc_root=f"{self.dir}/proc")

    def send(self, **message):
        print(json.dumps(message), file=self.link, flush=True)

    def receive(self, **wanted):
        return next(message for message in map(json.loads, self.link)
                    if wanted.items() <= message.items())

    def test_a_round_counts_the_cards_that_do_not_open(self):
        self.add_nvml(*(sound_card(bus, unopenable=code)
                        for bus, code in enumerate((0, 999, 15, 4), 1)))
        self.start()
        self.assertHas(self.receive(type="round"), unopened=2, refused=1)

    def test_a_guarded_card_has_its_processes_counted_between_rounds(self):
        fake = self.add_nvml(sound_card(1))
        self.start()
        self.send(type="guard", key=KEY, on=True)
        self.assertHas(self.receive(type="computing"), key=KEY, count=0)
        fake.set(cards=[sound_card(1, ComputeRunningProcesses_v3=[[40, MIB], [41, MIB]])])
        self.receive(type="computing", count=2)

    def test_a_fresh_look_gives_pending_xids_and_then_what_they_changed(self):
        fake = self.add_nvml(sound_card(1, SramEccErrorStatus=0, FieldValues={230: 0}))
        self.start()
        self.receive(type="round")
        fake.set(cards=[sound_card(1, SramEccErrorStatus=1, FieldValues={230: 1})], xids=[[0, 48]])
        self.send(type="look", key=KEY, look=7)
        self.assertHas(self.receive(), type="xid", key=KEY, code=48)
        self.assertHas(self.receive(look=7)["values"], sram_threshold_exceeded=1, recovery_action=1)

    def test_an_unknown_message_ends_it(self):
        self.add_nvml(sound_card(1))
        self.start()
        self.send(type="dance")
        self.assertIn("dance", self.receive(type="failed")["message"])
        self.assertEqual(self.process.wait(30), 0)
