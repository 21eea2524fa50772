"""The commands of an operator's day, on a node of eight cards."""
import csv
import io
import json
import re
import signal
import subprocess
import time

from fake_opencl import paced_gpus
from fake_sensors import MIB, sound_card, xid_line
from fake_tenants import Pod, TenantTest
from machine import eventually
from pyte.screens import wcwidth
from stored_readings import fill_readings
from terminal import Terminal
from test_screen import ScreenTest

HOT = {"CurrentClocksThrottleReasons": 0x20, "ClockInfo": [1100, 1100, 2619, 1545],
       "Temperature": [91]}
BROKEN = {"RemappedRows": [0, 1, 0, 1]}


def eight_cards(**changes_by_index):
    return [sound_card(index + 1, **changes_by_index.get(f"gpu{index}", {})) for index in range(8)]


def width(line):
    return sum(map(wcwidth, line))


class NodeTest(TenantTest):
    def output(self, *arguments, status=0):
        run = self.clvitals(*arguments)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return run.stdout

    def json(self, *arguments, status=0):
        return json.loads(self.output(*arguments, "--json", status=status))

    def wait_for_status(self, daemon, index, status):
        eventually(lambda: daemon.health()["devices"][index]["status"] == status)


class Status(NodeTest):
    def test_a_row_for_each_card_and_then_each_reason(self):
        pod = Pod("train-with-a-very-long-name", namespace="research")
        self.start_pod(pod)
        self.add_process(40, cgroup=pod.cgroup())
        nvml = self.add_nvml(*eight_cards(gpu5=HOT))
        daemon = self.watch_tenants()
        self.wait_for_status(daemon, 5, "degraded")
        self.assertIn("is degraded; devices: 1 degraded, 7 healthy", self.output("status"))
        self.output("status", "--strict", status=1)
        nvml.set(cards=eight_cards(gpu5=HOT, gpu6=BROKEN,
                                   gpu1={"ComputeRunningProcesses_v3": [[40, MIB]]},
                                   gpu0={"Name": "显卡\x1b[2J显卡显卡显卡显卡显卡显卡显卡"}))
        self.wait_for_status(daemon, 6, "faulty")
        self.tenants(daemon, "research/train-with-a-very-long-name", position=1)
        self.env["TZ"] = "XXX-9"
        text = self.output("status", status=1)
        self.assertNotIn("\x1b", text)
        titles, *rows = text.split("\n\n")[1].split("\n")
        self.assertEqual([row.split()[:2] for row in rows],
                         [[str(index), f"pci-0000-0{index + 1}-00-0"] for index in range(8)])
        self.assertEqual({width(re.split("healthy|degraded|faulty", row)[0]) for row in rows},
                         {titles.index("VERDICT")})
        self.assertRegex(rows[1], r"research/\S*~$")
        self.assertRegex(rows[5], "degraded +0% +0/1024M +91C +72W")
        self.assertLessEqual(max(width(line) for line in text.split("\n") if "`" not in line), 80)
        fault, flaw = text.split("\n\n")[2:4]
        reason = daemon.health()["devices"][6]["reasons"][0]
        self.assertRegex(fault, r"^pci-0000-07-00-0 \(serial S7\) is faulty \[remap_failed\]\n")
        local = f"{(int(reason['since'][11:13]) + 9) % 24:02d}{reason['since'][13:19]}"
        self.assertRegex(fault, rf"since +\S+ {local}, .* ago\n +evidence .*\n +action +replace")
        self.assertIn("thermal throttling", flaw)
        self.assertRegex(self.output("status", "--device=0-2"), "^This part of .* is healthy")
        page = self.json("status", "--device=S7", status=1)
        self.assertEqual((page["status"], page["devices"][0]["reasons"], len(page["sensors"])),
                         ("faulty", daemon.health()["devices"][6]["reasons"], 1))

    def test_status_and_info_show_a_stored_fault_with_a_daemon_and_without(self):
        self.output("status", status=2)
        self.add_nvml(sound_card(1, VbiosVersion="96.00.99"), sound_card(2))
        daemon = self.watch()
        self.wait_for_status(daemon, 1, "healthy")
        self.log_kernel(xid_line(1, 64))
        self.wait_for_status(daemon, 0, "faulty")
        for _ in ("with the daemon", "without"):
            self.assertIn("Xid 64", self.output("status", status=1))
            first, second = self.output("info").split("\n\n")[:2]
            self.assertRegex(first, "(?s)Serial +S1\n.*Firmware +96.00.99\n.*Verdict +faulty\n")
            self.assertRegex(second, "Verdict +healthy$")
            self.assertEqual(self.json("info")["health"]["status"], "faulty")
            daemon.stop()
            self.kernel_log.write_text("")

    def test_it_answers_in_a_pause_that_began_before_the_sensors_answered(self):
        nvml = self.add_nvml(sound_card(1))
        daemon = self.watch("inventory.probe_timeout=10m")
        self.wait_for_status(daemon, 0, "healthy")
        self.output("pause", "1h")
        nvml.set(cards=[sound_card(1, hang="PowerUsage")])
        self.output("resume")
        self.output("pause", "1h")
        self.assertRegex(self.output("status", status=2), "unknown +paused\n")

    def test_bench_ends_with_its_job_and_what_holds_and_jobs_shows_it_again(self):
        self.add_driver(paced_gpus(3))
        self.add_nvml(sound_card(1), sound_card(2, **BROKEN), sound_card(3))
        self.serve()
        quick = ["bench", "pi", "n=1000", "seconds=0"]
        self.assertRegex(self.output(*quick, "--device=0"), r"\nJob \S+: done\n$")
        results, job, reasons = re.split(r"Job (\S+): done\n", self.output(*quick, "--device=1"))
        self.assertIn("is faulty [remap_failed]", reasons)
        self.assertTrue(self.output("jobs", job).endswith(results))
        self.assertEqual(self.json("jobs", job)["results"][0]["serial"], "S2")
        for options, count in [([], 2), (["--device=S2,2"], 1), (["--device=0-2"], 2),
                               (["--limit=1"], 1), (["--device=2"], 0), (["--state=failed"], 0)]:
            listed = re.findall(r"(?m)^(\S+) +\S+ \S+ +pi +done", self.output("jobs", *options))
            self.assertEqual((len(listed), listed[:1]), (count, [job][:count]), options)


class Defects(ScreenTest):
    def test_bench_prints_a_screens_defects_and_how_to_replay_them(self):
        self.serve_with_injector()
        (self.dir / "defect").write_text("fp32_add 4 3 5 flip 1 8")
        run = self.clvitals("bench", "screen", "seed=1", "turns=16", "seconds=0")
        self.assertEqual(run.returncode, 1)
        self.assertEqual(run.stdout.count("defect: compute unit 4, lane 3: fp32_add gave "), 1)
        self.assertRegex(run.stdout, r"(?s)replay: clvitals bench screen seed=1 first_pass=.*"
                                     r"Job \S+: failed\n.* is faulty \[wrong_result\]")


class Past(NodeTest):
    def test_events_in_pages_and_followed_across_a_restart(self):
        self.add_nvml(sound_card(1))
        daemon = self.watch()
        self.wait_for_status(daemon, 0, "healthy")
        for number in range(205):
            daemon.request("POST", "/sensors/pause", {"seconds": 60, "note": f"n{number}"})
        notes = re.findall(r"note: (\w+)", self.output("events", "--since=1h", "--kind=paused"))
        self.assertEqual(notes, [f"n{number}" for number in range(205)])
        latest = self.clvitals("events")
        self.assertEqual(latest.stdout.count("\n"), 50)
        self.assertIn("earlier events", latest.stderr)
        self.assertEqual([event["kind"] for event in self.json("events", "--device=S1")["events"]
                          if event["device"]], ["card_added"])
        log = self.dir / "followed"
        with open(log, "w") as output:
            follower = subprocess.Popen(self.command("events", "--follow", "--limit=1", "--json"),
                                        env=self.env, stdout=output, stderr=subprocess.DEVNULL)
        self.addCleanup(follower.kill)

        def seen():
            return [json.loads(line)["note"] for line in log.read_text().split("\n")[:-1]]
        eventually(seen)
        self.assertIn("is watching", self.output("resume", "--note=first"))
        daemon.stop()
        daemon = self.watch()
        self.assertIn("has let go", self.output("pause", "1m", "--note=second\x1b[2J"))
        self.assertEqual(daemon.children("sampler"), [])
        eventually(lambda: seen() == ["n204", "first", "second [2J"])
        follower.terminate()
        self.assertEqual(follower.wait(20), 0)

    def test_readings_as_tables_and_csv(self):
        serial = '=1+1,"x"'
        self.add_nvml(sound_card(1, Serial=serial), sound_card(2))
        self.output("status")
        fill_readings(self.history, days=1,
                      value=lambda card, time_s: [0.5, MIB, 60, 300, 1.5e9, 2e9, None])
        stretch = ["readings", "--since=5h", "--until=3h"]
        rows = re.findall(r"(?m)^\S+ \S+ +50% +1 MiB +60C .* 300W .* 1500MHz",
                          self.output(*stretch, "--device=1"))
        self.assertIn(len(rows), (24, 25))
        rows = list(csv.DictReader(io.StringIO(self.output(*stretch, "--csv", "--step=1h"))))
        self.assertEqual({row["serial"] for row in rows}, {f"'{serial}", "S2"})
        self.assertHas(rows[0], power_watts="300", clock_hertz="1500000000",
                       memory_temperature_celsius="")
        # A time with no zone is the command's own, and not the owner's.
        self.serve()
        self.env["TZ"] = "XXX-9"
        start_s = (int(time.time()) - 7200) // 900 * 900
        local = time.strftime("%Y-%m-%d %H:%M", time.gmtime(start_s + 9 * 3600))
        self.assertEqual(self.json("readings", "--since", local)["since_seconds"], start_s)


class Top(NodeTest):
    def test_it_shows_changes_survives_a_restart_and_gives_the_terminal_back(self):
        self.add_job_process(40, 4711)
        nvml = self.add_nvml(*eight_cards(gpu1={"ComputeRunningProcesses_v3": [[40, MIB]],
                                                "UtilizationRates": [100, 0]}))
        daemon = self.watch_tenants()
        self.assertIn("needs a terminal", self.clvitals("top").stderr)
        top = Terminal(self, "top")
        screen = top.wait_for("8 healthy", "job 4711", "█", "card_added", "q quit")
        self.assertRegex(screen, r"\n +1 +healthy +100% +0/1024M +41C +72W +1980 +\S+ +job 4711\n")
        self.assertRegex(screen, r"\n +7 +healthy +0% .*▁")
        nvml.set(cards=eight_cards(gpu6=BROKEN))
        top.wait_for("is faulty", "(replace): a bad row of memory", "raised remap_failed")
        self.assertEqual(top.screen.buffer[3 + 6][6].fg, "red")
        top.press("\t\t")
        top.resize(120, 14)
        top.wait_for("TEMP, ", "pci-0000-01-00-0  healthy", "Rows 1 to 3 of 8")
        top.press("j" * 9)
        top.wait_for("Rows 6 to 8 of 8", "pci-0000-08-00-0  healthy")
        daemon.stop()
        top.wait_for("STALE", "is faulty")
        self.assertNotIn("waiting", self.watch_tenants().output())
        top.wait_for("is faulty", without=["STALE"])
        self.assertFalse(top.echoes())
        top.press("q")
        self.assertEqual((top.wait_for_exit(), top.echoes()), (0, True))

    def test_without_a_daemon_it_makes_way_for_another_command_and_for_the_daemon(self):
        self.add_nvml(sound_card(1))
        top = Terminal(self, "top")
        top.wait_for("1 healthy")
        self.output("status", "--set=sensors.interval=2s")
        top.wait_for("STALE")
        top.wait_for("1 healthy", without=["STALE"])
        daemon = self.serve()
        self.wait_for_status(daemon, 0, "healthy")
        self.output("pause", "1m")
        top.wait_for("paused by", without=["STALE"])
        daemon.process.send_signal(signal.SIGSTOP)
        self.addCleanup(daemon.process.send_signal, signal.SIGCONT)
        top.hang_up()
        self.assertEqual(top.process.wait(20), 0)
