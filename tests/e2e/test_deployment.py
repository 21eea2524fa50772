"""TLS, IPv6, the service manager's protocols, installing, and the Grafana dashboard."""
import json
import os
import re
import socket
import ssl
import subprocess
import time
import urllib.request

from demo_cards import DemoCards
from fake_opencl import one_gpu
from fake_sensors import SensorTest, sound_card
from machine import ROOT, Daemon, eventually
from prometheus import Prometheus

QUICK = {"workload": "pi", "params": {"n": 1000, "seconds": 0}}


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Deployment(SensorTest):
    def test_tls(self):
        self.add_driver(one_gpu())
        certificate, key = self.make_certificate("own")
        pem = self.dir / "own.pem"
        trust = ssl.create_default_context(cafile=pem)
        pem.write_bytes(b"\xef\xbb\xbf" + pem.read_bytes().replace(b"\n", b"\r\n").rstrip())
        daemon = self.serve(certificate, key)
        origin = f"https://127.0.0.1:{daemon.port}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                             urllib.request.HTTPSHandler(context=trust))
        with opener.open(urllib.request.Request(f"{origin}/bench?wait=100",
                                                json.dumps(QUICK).encode(),
                                                {"Origin": origin})) as reply:
            self.assertEqual(json.load(reply)["state"], "done")
        self.assertRaises(Exception, daemon.get, "/healthz")
        daemon.stop()
        for settings, word in [([certificate], "tls_key_file is not set"),
                               ([certificate, key + "x"], "cannot read"),
                               ([certificate, key.replace(".key", ".pem")], "PRIVATE KEY"),
                               ([certificate, self.make_certificate("other")[1]], "own key")]:
            refused = self.clvitals("serve", "--listen=127.0.0.1:0",
                                    *(f"--set={setting}" for setting in settings))
            self.assertTrue(refused.returncode)
            self.assertIn(word, refused.stderr)

    def test_ipv6_loopback_may_write(self):
        self.add_driver(one_gpu())
        self.assertStatus(self.serve(listen="[::1]:0").bench("pi", n=1000), "ok")

    def test_a_passed_socket_readiness_and_the_watchdog(self):
        self.add_nvml(sound_card(1))
        with socket.create_server(("127.0.0.1", 0)) as passed, \
                socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind(str(self.dir / "notify"))
            manager.settimeout(30)
            env = {**self.env, "NOTIFY_SOCKET": str(self.dir / "notify"), "LISTEN_FDS": "1",
                   "WATCHDOG_USEC": "300000"}
            daemon = Daemon(["sh", "-c", 'LISTEN_PID=$$ exec "$@" 3<&0 </dev/null', "sh",
                             *self.command("serve")], env, self.dir / "log", stdin=passed)
            self.addCleanup(daemon.stop)
            self.assertEqual(daemon.port, passed.getsockname()[1])
            eventually(lambda: manager.recv(64) == b"READY=1")
            self.assertEqual([manager.recv(64) for _ in range(2)], [b"WATCHDOG=1"] * 2)
            self.assertTrue(self.reading(daemon)["up"])
            with open(f"/proc/{daemon.children('sampler')[0]}/environ") as variables:
                self.assertNotRegex(variables.read(), "NOTIFY_SOCKET|LISTEN_|WATCHDOG")
            self.assertEqual(daemon.stop(), 0)
            eventually(lambda: manager.recv(64) == b"STOPPING=1")

    def test_install_keeps_an_edited_configuration_and_uninstall_leaves_nothing_else(self):
        root = self.dir / "a root"
        config = root / "etc/clvitals/clvitals.conf"

        def make(goal, prefix="/usr"):
            run("env", "-u", "MAKEFLAGS", "make", "-C", ROOT, "-o", "all", goal,
                f"PREFIX={prefix}", f"DESTDIR={root}")
        make("install", "/opt/x")
        for name, line in [("clvitals/slurm/clvitals-prolog.sh", "\nPATH=/opt/x/bin:"),
                           ("clvitals/slurm/clvitals-health-check.sh", "\nPATH=/opt/x/bin:"),
                           ("clvitals/kubernetes/node-problem-detector.json", '"/opt/x/bin/clv'),
                           ("man/man1/clvitals.1", "/opt/x/share/doc/clvitals/docs")]:
            self.assertIn(line, (root / "opt/x/share" / name).read_text())
        make("uninstall", "/opt/x")
        make("install")
        self.assertIn("ExecStart=/usr/bin/clvitals serve",
                      (root / "usr/lib/systemd/system/clvitals.service").read_text())
        completion = root / "usr/share/bash-completion/completions/clvitals"
        script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _clvitals "$1";'
                  'echo "${COMPREPLY[@]}"')
        for words, offered in [("bench mem_c", "mem_copy"), ("rea", "readings"),
                               ("events --fo", "--follow"), ("bench gemm prec", "precision="),
                               ("help stat", "status"), ("check --st", "--strict --state-dir")]:
            self.assertEqual(run("bash", "-c", script, completion, root / "usr/bin/clvitals",
                                 *words.split()), offered + "\n")
        config.write_text("# mine\n")
        make("install")
        make("uninstall")
        self.assertEqual([os.path.join(top, name) for top, _, names in os.walk(root)
                          for name in names], [str(config)])
        self.assertEqual(config.read_text(), "# mine\n")

    def test_every_query_of_the_grafana_dashboard_finds_data_in_the_demo(self):
        self.skip_sanitizers()
        cards = DemoCards(self, 3)
        daemon = self.serve("bench.max_parallel=2", "http.allowed_origins=http://grafana.test")
        prometheus = Prometheus(self, [daemon])
        cards.make_history(daemon)
        text = (ROOT / "config/grafana/dashboard.json").read_text()
        for name, value in [("instance", f"{daemon.host}:{daemon.port}"),
                            ("device", "pci-0000-02-00-0")]:
            text = text.replace(f"${name}", value).replace(f"${{{name}}}", value)
        dashboard = json.loads(text)
        queries = [target["expr"] for panel in dashboard["panels"]
                   for target in panel.get("targets", ())]
        queries += [re.fullmatch(r"label_values\((.*), \w+\)", variable["query"])[1]
                    for variable in dashboard["templating"]["list"] if variable["type"] == "query"]
        self.assertGreater(len(queries), 20)
        ended = time.time()
        eventually(lambda: prometheus.query(f"timestamp(clvitals_build_info) > {ended}"))
        self.assertEqual([query for query in queries if not prometheus.query(query)], [])
        action = next(panel["fieldConfig"]["defaults"]["actions"][0]["fetch"]
                      for panel in dashboard["panels"] if "run a benchmark" in panel["title"])
        reply = daemon.request(action["method"], action["url"].split(str(daemon.port))[1],
                               action["body"], {"Origin": "http://grafana.test"})
        self.assertEqual((reply.status, reply.json["device"]), (202, "pci-0000-02-00-0"))
