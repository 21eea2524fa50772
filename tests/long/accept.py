"""Runs `clvitals accept` on two fake nodes of eight cards, one sound and one with three faults.

Usage: accept.py [DURATION]. It prints both outputs. Each takes longer than the duration (2m), since
a fake card's clock leaves out the time that the real CPU spends on its kernels.
"""
import subprocess
import sys
import unittest

import rig  # noqa: F401 (it chooses the optimised build)
from fake_node import UNCORRECTABLE_ECC, NodeTest, card_id

DURATION = sys.argv.pop(1) if sys.argv[1:] and sys.argv[1][0].isdigit() else "2m"


class EightCards(NodeTest):
    def accept(self):
        done = subprocess.run(self.command("accept", "--duration", DURATION), env=self.env,
                              capture_output=True, text=True)
        progress = [line for line in done.stderr.splitlines() if line.startswith("step ")]
        print(f"\n$ clvitals accept --duration {DURATION}", *progress, done.stdout, sep="\n",
              end=f"$ echo $?\n{done.returncode}\n", flush=True)
        return done.returncode, " ".join(done.stdout.split())

    def test_sound(self):
        self.add_node(8)
        status, output = self.accept()
        self.assertEqual(status, 0)
        self.assertIn("PASS: 8 of 8 cards passed", output)

    def test_three_faults(self):
        self.add_node(8)
        self.change_card(2, **UNCORRECTABLE_ECC)
        self.icd.set(slowness=[1, 1, 1, 1, 1 / 0.55])
        self.change_card(7, CurrPcieLinkWidth=8)
        status, output = self.accept()
        self.assertEqual(status, 1)
        for number, words in [(2, "uncorrectable_ecc"), (5, "at 5[45]% of like cards"),
                              (7, "x8 of x16")]:
            self.assertRegex(output, f"{card_id(number)} fails: [^.]*{words}")
        self.assertIn("FAIL: 5 of 8 cards passed", output)


if __name__ == "__main__":
    unittest.main()
