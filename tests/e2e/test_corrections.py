"""What an operator adds to the verdict: a mark, and the figures of a good machine."""
import json
import shutil
import signal

from fake_opencl import GPU
from machine import eventually
from verdicts import HealthTest, reasons, slot


class Mark(HealthTest):
    def test_a_mark_holds_until_it_is_cleared_and_says_who_and_why(self):
        self.add_cards(2)
        self.assertEqual(self.clvitals("mark", "--device=S2", "--note", "loss\nis \x1b NaN").stdout,
                         f"{slot(2)} is held as faulty until it is cleared\n")
        daemon = self.watch()
        found = self.await_reasons(daemon, "faulty", (slot(2), "marked"))
        self.assertRegex(found[slot(2), "marked"], r"^\S+ has marked it as faulty: loss is +NaN$")
        self.assertEqual(daemon.request("POST", "/health/machine,s2", {"Note": "ticket 7"}).json,
                         {"marked": ["machine", slot(2)]})
        self.assertEqual([event["note"] for event
                          in daemon.get("/events?kind=raised&device=S2")["events"] if event["by"]],
                         ["ticket 7", "loss is   NaN"])
        self.assertEqual(self.clvitals("clear", "--device=S2").returncode, 0)
        self.await_reasons(daemon, "faulty", (None, "marked"))
        daemon.request("DELETE", "/health/machine")

        for path, body, status, word in [
                (GPU, None, 400, "note"), (GPU, {"note": " \t"}, 400, "note"),
                (GPU, {"note": "x" * 256}, 400, "256"), (GPU, {"why": "x"}, 400, "why"),
                (f"{GPU}?note=x", {"note": "x"}, 400, "note"),
                (f"{GPU},nothing", {"note": "x"}, 404, "nothing")]:
            self.assertRefused(daemon.request("POST", f"/health/{path}", body), status, word)
        for half in ("--device=gpu", "--note=x"):
            self.assertEqual(self.clvitals("mark", half).returncode, 2)
        self.assertEqual(reasons(daemon.health()), {})


class Reference(HealthTest):
    def setUp(self):
        super().setUp()
        self.file = self.dir / "good.json"
        self.setting = f"health.reference_file={self.file}"

    def reload(self, daemon):
        count = daemon.output().count("reloaded")
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: daemon.output().count("reloaded") > count)

    def test_a_machine_whose_cards_are_all_slow(self):
        self.add_cards(2)
        self.clvitals("bench", "mem_copy", "seconds=0")
        self.file.write_text("\ufeff" + self.clvitals("baselines", "--json").stdout, newline="\r\n")
        shutil.rmtree(self.history.parent)
        self.icd.set(slowness=[1.5, 1.5])
        daemon = self.watch(self.setting)
        daemon.finish(daemon.submit("mem_copy", "gpus", seconds=0))
        found = self.await_reasons(daemon, "degraded", (GPU, "below_reference"),
                                   (slot(2), "below_reference"))
        self.assertIn("at 66% of the reference for its model", found[GPU, "below_reference"])

        self.file.write_text("{")
        self.reload(daemon)
        self.assertIn("stay in force", daemon.problems()["reference_unreadable"]["message"])
        self.assertTrue(daemon.bench("mem_copy")["slow"])
        self.file.write_text(json.dumps(daemon.get("/baselines")))
        self.reload(daemon)
        daemon.finish(daemon.submit("mem_copy", "gpus", seconds=0))
        self.await_reasons(daemon, "healthy")
        self.assertEqual(daemon.problems(), {})

    def test_a_file_that_is_of_no_use_is_never_passed_over_in_silence(self):
        self.add_cards()
        daemon = self.watch(self.setting)
        figure = {"name": "Fake GPU", "compute_units": 1, "workload": "pi", "label": "pi",
                  "version": 999, "value": 1}
        for text, cause in [(None, "No such file"), ("[1", "JSON"), ('{"baselines": []}', "empty"),
                            (json.dumps({"baselines": [figure, {**figure, "value": "1"}]}),
                             "baseline 2 needs"), (" " * 5000000, "at most 4 MiB")]:
            if text:
                self.file.write_text(text)
                self.reload(daemon)
            found = self.await_reasons(daemon, "unknown", (None, "reference_unreadable"))
            self.assertIn(cause, found[None, "reference_unreadable"])
        self.file.write_text(json.dumps({"baselines": [figure]}))
        self.reload(daemon)
        self.await_reasons(daemon, "healthy")
        self.assertIn("Fake GPU", daemon.problems()["no_reference"]["message"])
