"""`clvitals report` and /report, on fake cards."""
import html.parser
import json
import re
import shlex

from fake_node import UNCORRECTABLE_ECC, NodeTest, card_id
from machine import eventually

SPOIL = {"kernel": "stream_copy", "offset": 4000, "flip": "1"}
MARKUP = "</td><script>alert('x')</script>&amp;\x1b[2J"


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class Report(NodeTest):
    def report(self, *options):
        done = self.clvitals("report", *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_a_card_that_was_replaced_is_reported_with_its_fault(self):
        self.add_node(1)
        daemon = self.watch()
        self.change_card(1, PowerUsage=654000, **UNCORRECTABLE_ECC)
        self.icd.set(spoil=SPOIL)
        self.assertEqual(self.clvitals("bench", "mem_copy").returncode, 1)
        eventually(lambda: not daemon.get("/jobs?state=running")["jobs"])
        self.icd.set(abort="clCreateContext")
        eventually(lambda: not daemon.children("engine"))
        self.assertStatus(daemon.bench("pi", n=1000), "crashed")
        self.icd.set(spoil=SPOIL)
        report = daemon.get("/report/0")
        before, = report["cards"]
        self.assertIsNone(report["history_problem"])
        self.assertIn("crashed", [result["status"] for result in before["results"]])
        replay = before["reasons"][0]["replay"]
        again, = json.loads(self.clvitals(*shlex.split(replay)[1:], "--json").stdout)["results"]
        self.assertEqual((again["status"], again["params"]["seed"]),
                         ("wrong_result", before["results"][0]["params"]["seed"]))
        daemon.stop()

        self.icd.set()
        self.change_card(1, UUID="GPU-1234abcd-1234-abcd-1234-abcdef123499", Serial="NEW",
                         VbiosVersion="97", TotalEccErrors=[0, 0, 0, 0])
        new, old = json.loads(self.report("--device=0,S1", "--json"))["cards"]
        self.assertHas(new, serial="NEW", firmware="97", present=True, reasons=[], results=[])
        self.assertEqual([event["kind"] for event in new["events"]], ["card_added"])
        self.assertHas(old, id=card_id(1), serial="S1", present=False, status="faulty",
                       part_number="692-2G520", firmware="96.00.74")
        self.assertEqual([reason["code"] for reason in old["reasons"]],
                         ["wrong_result", "uncorrectable_ecc"])
        counters = {counter["name"]: counter["value"] for counter in old["counters"]}
        self.assertEqual(counters["ecc_errors_total.uncorrectable"], 2)
        self.assertEqual(old["events"][0]["kind"], "card_removed")
        self.assertEqual(old["readings"]["code"], "wrong_result")

        text = self.report("--device=S1")
        for words in ("no longer seen", "692-2G520", "96.00.74", replay, "first_wrong="):
            self.assertIn(words, text)
        self.assertRegex(text, r"\nuncorrectable ECC errors +2 ")
        self.assertRegex(text, r"\n\d\d:\d\d:\d\d .* 654 ")

    def test_names_and_notes_stay_text(self):
        self.add_node(1)
        self.change_card(1, Serial=MARKUP, VbiosVersion=MARKUP)
        daemon = self.watch()
        self.clvitals("clear", "--device=0", "--accept-link", "--note", MARKUP)
        self.report(self.dir / "card.HTML")
        reply = daemon.request("GET", "/report/all?format=HTML")
        self.assertEqual(reply.headers["Content-Type"], "text/html; charset=utf-8")
        for source in (reply.text, (self.dir / "card.HTML").read_text()):
            self.assertIn("default-src 'none'", source)
            page = Page(source)
            self.assertNotIn("script", page.tags)
            self.assertIn("svg", page.tags)
            self.assertIn("note: " + MARKUP.split("\x1b")[0], page.text)
        for text in (self.report(), daemon.request("GET", "/report/0?format=text").text):
            self.assertIn("<script>", text)
            self.assertIsNone(re.search("[\0-\t\v-\x1f]", text))

    def test_mistakes_are_named_and_lose_nothing(self):
        self.add_node(1)
        daemon = self.watch()
        self.assertRefused(daemon.request("GET", "/report/S9"), 404, "S9")
        self.assertRefused(daemon.request("GET", "/report/0?format=pdf"), 400, "html")
        earlier = self.dir / "earlier.txt"
        earlier.write_text("kept")
        for arguments, words in [(("report", "--device=S9", earlier), "S9"),
                                 (("report", "--format=pdf"), "'pdf'"),
                                 (("report", self.dir), "Is a directory"),
                                 (("accept", f"--report={self.dir}/none/a.html"), "No such file")]:
            done = self.clvitals(*arguments)
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stderr)
        self.assertEqual((earlier.read_text(), daemon.get("/jobs")["jobs"]), ("kept", []))
        self.assertIn("No space left", self.clvitals("report", "/dev/full").stderr)

    def test_a_damaged_history_costs_only_its_own_part(self):
        self.add_node(1)
        self.history.parent.mkdir()
        self.history.write_text("not a database" * 100)
        self.change_card(1, **UNCORRECTABLE_ECC)
        text = self.report()
        for words in ("are missing from this report", "uncorrectable_ecc", "692-2G520"):
            self.assertIn(words, text)
