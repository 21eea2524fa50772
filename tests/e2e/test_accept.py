"""`clvitals accept` on small fake nodes. tests/long/accept.py has those of eight cards, and
tests/unit/test_acceptance.c has each rule of the outcome."""
import json
import signal
import subprocess

from fake_node import NodeTest, card_id
from fake_opencl import device, driver
from fake_sensors import MIB, sound_card, xid_line

POWER_CAP = {"CurrentClocksThrottleReasons": 0x4, "ClockInfo": [1400, 1400, 2619, 1400]}
HOT = {"CurrentClocksThrottleReasons": 0x20, "ClockInfo": [1200, 1200, 2619, 1200]}
COOL = {key: sound_card(1)[key] for key in HOT}


def findings(outcome):
    return {card["id"]: (card["result"], {finding["code"] for finding in card["findings"]})
            for card in outcome["cards"]}


class Accept(NodeTest):
    def start(self, *options):
        process = subprocess.Popen(self.command("accept", "--json", *options), env=self.env,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(process.kill)
        return process

    def await_step(self, process, workload):
        self.assertTrue(any(f", {workload}: " in line and line.endswith(" left\n")
                            for line in process.stderr))

    def finish(self, process, status):
        output, _ = process.communicate(timeout=200)
        self.assertEqual(process.returncode, status, output)
        return json.loads(output)

    def test_what_goes_wrong_in_the_burn_fails_and_what_is_usual_passes(self):
        self.add_node(2)
        self.add_pocl()
        self.log_kernel(xid_line(1, 43))
        self.change_card(1, VirtualizationMode=1, CurrPcieLinkWidth=8, Name="Another model")
        process = self.start("--duration=1s")
        self.await_step(process, "burn")
        self.change_card(1, PcieReplayCounter=5, **POWER_CAP)
        self.change_card(2, TotalEccErrors=[2, 0, 3, 0], **HOT)
        self.await_step(process, "screen")
        self.change_card(2, **COOL)
        outcome = self.finish(process, 1)
        self.assertEqual(findings(outcome), {card_id(1): ("pass", {"link_noise"}),
                                             card_id(2): ("fail", {"throttled", "new_errors"})})
        self.assertEqual([step["workload"] for step in outcome["steps"] if not step["cut_short"]],
                         ["check", "memtest", "burn", "screen", "check"])

    def test_a_card_that_went_untested_is_no_pass(self):
        self.add_node(2)
        self.change_card(2, ComputeRunningProcesses_v3=[[40, MIB]])
        self.nvml.set(cards=[*self.cards, sound_card(3)])
        process = self.start()
        self.await_step(process, "peak")
        process.send_signal(signal.SIGINT)
        self.assertEqual(findings(self.finish(process, 2)), {
            card_id(1): ("incomplete", {"interrupted"}),
            card_id(2): ("incomplete", {"device_busy"}),
            card_id(3): ("incomplete", {"not_run"})})

    def test_it_keeps_to_the_daemons_limit_on_cards_at_once(self):
        self.add_node(2)
        daemon = self.watch("bench.max_parallel=1")
        process = self.start()
        self.await_step(process, "peak")
        process.send_signal(signal.SIGINT)
        self.finish(process, 2)
        first, second = daemon.get("/jobs?workload=memtest")["jobs"][0]["results"]
        self.assertLessEqual(first["finished_at"], second["started_at"])

    def test_a_node_with_no_gpu_is_no_pass(self):
        self.add_driver(driver(device("cpu"), errors={"clCreateContext": -6}))
        for options, words in [((), "it has no GPU"), (("--device=7",), "'7'"),
                               (("--duration=2 fortnights",), "--duration must be"),
                               (("--duration=0",), "--duration must be")]:
            done = self.clvitals("accept", *options)
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stdout + done.stderr)
