"""Being told: events.command, the webhook sample, and what alerts are made from."""
import http.server
import json
import os
import signal
import socket
import threading

from fake_opencl import GPU, one_gpu
from fake_sensors import SensorTest, sound_card, xid_line
from machine import ROOT, eventually


class EventCommand(SensorTest):
    def setUp(self):
        super().setUp()
        self.nvml = self.add_nvml(sound_card(1))
        self.told = self.dir / "told here"
        self.told.touch()

    def setting(self, script='cat >>"$1"'):
        (self.dir / "hook").write_text(f"#!/bin/sh\n{script}\n")
        (self.dir / "hook").chmod(0o755)
        return f"events.command={self.dir}/hook '{self.told}'"

    def await_told(self, count):
        eventually(lambda: self.told.read_text().count("\n") >= count)
        return [json.loads(line) for line in self.told.read_text().splitlines()]

    def test_it_gets_each_event_in_order_and_text_stays_text(self):
        daemon = self.watch(self.setting())
        self.await_told(1)
        self.log_kernel(xid_line(1, 48, "$(touch x)`\"'"))
        self.await_told(3)
        daemon.request("DELETE", f"/health/{GPU}")
        told = self.await_told(4)
        stored = daemon.get("/events")["events"][::-1]
        self.assertEqual(told, [{**event, "host": socket.gethostname(), "status": status} for
                                event, status in zip(stored, [None, None, "faulty", "faulty"])])
        self.assertHas(told[2], kind="raised", code="hardware_xid", serial="S1")

    def test_one_that_hangs_or_fails_is_tried_again_and_delays_nothing(self):
        daemon = self.watch("events.timeout=1s", self.setting(f'''cd {self.dir}
            mkdir hung 2>/dev/null && {{ sleep 60 & echo $! >pid; wait; }}
            event=$(cat)
            case $event in *raised*) mkdir failed 2>/dev/null && exit 3;; esac
            echo "$event" >>"$1"'''))
        self.log_kernel(xid_line(1, 48))
        self.assertEqual([event["kind"] for event in self.await_told(3)],
                         ["card_added", "xid", "raised"])
        self.assertIn("killed at events.timeout; trying again", daemon.output())
        self.assertIn("exited with status 3; trying again", daemon.output())
        sleeper = f"/proc/{(self.dir / 'pid').read_text().strip()}/cmdline"
        self.assertFalse(os.path.exists(sleeper) and open(sleeper).read())

    def test_a_command_with_no_daemon_ends_before_its_events_are_delivered(self):
        self.add_driver(one_gpu())
        self.log_kernel(xid_line(1, 48))
        gate = self.dir / "open"
        setting = self.setting(f'until [ -e {gate} ]; do sleep 0.05; done; cat >>"$1"')
        self.assertEqual(self.clvitals("baselines", f"--set={setting}").returncode, 0)
        self.assertEqual(self.watch().health()["status"], "faulty")
        self.assertEqual(self.told.read_text(), "")
        gate.touch()
        self.assertEqual(self.await_told(3)[2]["code"], "hardware_xid")

    def test_a_reason_that_flaps_is_told_seldom_and_ends_as_it_stands(self):
        daemon = self.watch(self.setting())
        for pending in [1, 0] * 5 + [1]:
            self.nvml.set(cards=[sound_card(1, CurrentClocksThrottleReasons=0x40 * pending)])
            eventually(lambda: daemon.health()["status"] == ["healthy", "degraded"][pending])
        daemon.stop()
        self.assertEqual([(event["kind"], event["count"]) for event in self.await_told(9)[1:]],
                         [("raised", 1), ("cleared", 1)] * 3 + [("cleared", 3), ("raised", 4)])

    def test_a_full_queue_drops_events_and_says_so(self):
        daemon = self.watch(self.setting("exec sleep 5"))
        courier, = eventually(lambda: daemon.children("courier"))
        self.addCleanup(os.kill, courier, signal.SIGKILL)
        self.log_kernel(*(xid_line(1, code, "x" * 200) for code in range(200, 1200)))
        eventually(lambda: "too many are waiting" in daemon.output())
        self.assertTrue(self.reading(daemon)["up"])

    def test_a_reload_changes_the_command(self):
        config = self.dir / "clvitals.conf"
        config.write_text("[events]\ncommand = true\n")
        daemon = self.serve("sensors.interval=100ms", options=["--config", config])
        eventually(lambda: daemon.children("courier"))
        config.write_text(self.setting().replace("events.", "[events]\n", 1))
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: not daemon.children("courier"))
        self.log_kernel(xid_line(1, 48))
        self.assertEqual([event["kind"] for event in self.await_told(2)], ["xid", "raised"])

    def test_the_series_for_alerts_have_the_message_action_and_serial(self):
        self.log_kernel(xid_line(1, 48, 'a"b\\x5c'))
        daemon = self.watch()
        reason, = eventually(lambda: daemon.health()["devices"][0]["reasons"])
        series = daemon.metrics()
        self.assertIn(f'clvitals_health_reason_info{{device="{GPU}",code="hardware_xid",action="'
                      f'{reason["action"]}",serial="S1",message={json.dumps(reason["message"])}}}',
                      series)
        self.assertTrue(any(name.startswith("clvitals_device_info") and 'serial="S1"' in name
                            for name in series))
        self.assertPromtoolClean(daemon)

    def test_what_needs_a_shell_is_refused(self):
        done = self.clvitals("baselines", "--set=events.command=cat >file")
        self.assertEqual((done.returncode, "no shell" in done.stderr), (2, True))

    def test_the_webhook_sample_posts_events_and_tries_again_after_an_error(self):
        posts = []

        class Receiver(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                posts.append((self.path, json.loads(
                    self.rfile.read(int(self.headers["Content-Length"])))))
                self.send_response(200 if len(posts) > 1 else 503)
                self.end_headers()

            def log_message(self, *_):
                pass
        server = http.server.HTTPServer(("127.0.0.1", 0), Receiver)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        url = self.dir / "url"
        url.write_text(f"http://127.0.0.1:{server.server_port}/hook?a=1&b=2\r\n")
        sample = ROOT / "config/webhook/clvitals-webhook.sh"
        daemon = self.watch(f"events.command={sample} {url}")
        eventually(lambda: len(posts) == 2)
        daemon.stop()
        self.assertEqual((posts[0], posts[1][0], posts[1][1]["kind"]),
                         (posts[1], "/hook?a=1&b=2", "card_added"))
        self.log_kernel(xid_line(1, 48))
        self.watch(f"events.command={sample} --text {url}")
        eventually(lambda: len(posts) == 3)
        self.assertRegex(posts[2][1]["text"],
                         rf": {GPU} \(serial S1\): raised hardware_xid, faulty: Xid 48.*action")
