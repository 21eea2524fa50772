"""Mistakes on the command line, and the help."""
import json

from machine import MachineTest


class CommandLine(MachineTest):
    def test_a_mistake_gets_a_clean_message_that_names_the_cause(self):
        for arguments, cause in [
                (["bench", "pooling", "kernel=2", "pad=2"], "pad"),
                (["bench", "memtest", "n=1000", "fraction=0.5"], "fraction"),
                (["bench", "--\x1b[2Jwipe"], "[2Jwipe' is no option"),
                (["bench", "-\x1b"], "is no option"),
                (["\x1b]0;title\a"], "is no command"),
                (["bench", "gemm", "m=\x1b[2J"], "m must be"),
                (["check", "--strict=yes"], "--strict takes no value"),
                (["check", "--device", ","], "--device is empty"),
                (["info", "--force"], "info does not take --force"),
                (["check", "now"], "check does not take 'now'"),
                (["help", "gem"], "'gem' is no command or workload")]:
            run = self.clvitals(*arguments, "--json")
            self.assertEqual(run.returncode, 2, arguments)
            self.assertIn(cause, json.loads(run.stdout)["error"]["message"])
            self.assertIn(cause, run.stderr)
            self.assertNotRegex(run.stdout + run.stderr, r"[\x1b\a]|u001b")

    def test_the_api_names_the_same_causes(self):
        daemon = self.serve()
        for body, cause in [
                ({"workload": "pooling", "params": {"kernel": 2, "pad": 2}}, "pad"),
                ({"workload": "im2col", "params": {"kernel": 3, "pad": 4}}, "pad"),
                ({"workload": "memtest", "params": {"n": 1000, "fraction": 0.5}}, "fraction"),
                ({"workload": "pi", "device": "all,"}, "device"),
                ('{"workload": "pi",}', "comma"),
                ('{"workload": "pi", "params": {"n": 5, } }', "comma")]:
            self.assertRefused(daemon.request("POST", "/bench", body), 400, cause)
