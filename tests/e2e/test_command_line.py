"""Mistakes on the command line, and the help."""
import json
import re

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
                (["events", "--since", "last night"], "--since takes a duration"),
                (["events", "--since=1h", "--until=2h"], "--until is before --since"),
                (["events", "--follow", "--until=1h"], "do not go together"),
                (["events", "--kind=fault"], "--kind must be one of raised"),
                (["jobs", "--limit=0"], "--limit takes a whole number"),
                (["jobs", "--device=9"], "not '9'"),
                (["jobs", "12ab"], "there is no job '12ab'"),
                (["jobs", "12ab", "--state=done"], "--state is for the list"),
                (["readings", "--csv"], "--csv or --json"),
                (["pause"], "needs a duration"),
                (["pause", "2d"], "up to a day"),
                (["pause", "1m"], "needs the daemon"),
                (["resume"], "needs the daemon"),
                (["usage"], "needs the daemon"),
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

    def test_the_help_has_every_option_and_parameter_within_80_columns(self):
        tables = json.loads(self.clvitals("help", "--json").stdout)
        served = self.serve().get("/workloads")
        self.assertEqual({key: tables[key] for key in served}, served)
        takes_value = {}
        for command in tables["commands"]:
            text = self.clvitals(command["name"], "--help").stdout
            self.assertLessEqual(max(len(line) for line in text.split("Example:")[0].split("\n")),
                                 80, text)
            self.assertIn(f"Example: clvitals {command['name']}", text)
            options = {f"--{option['name']}": bool(option["value"])
                       for option in command["options"] + tables["options"]}
            for option, has_value in options.items():
                self.assertIn(f"\n  {option} ", text)
                self.assertEqual(takes_value.setdefault(option, has_value), has_value, option)
            self.assertLessEqual(set(re.findall(r"--[a-z-]+", command["example"])), set(options))
        for workload in served["workloads"][::9] + served["suites"][:1]:
            text = self.clvitals("bench", workload["name"], "--help").stdout
            self.assertEqual(re.findall(r"(?m)^  (\w+) ", text),
                             [param["name"] for param in workload["params"]])
            example = re.search(r"Example: clvitals (.*)", text)[1]
            self.assertIn("OpenCL has no device", self.clvitals(*example.split()).stderr)
        text = " ".join(self.clvitals("help", "GEMM", "--config=/none").stdout.split())
        self.assertRegex(text, "precision .* One of fp32, fp64, .*; by default fp32")
