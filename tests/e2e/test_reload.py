"""SIGHUP."""
import http.client
import os
import signal
import ssl

from fake_opencl import one_gpu
from machine import MachineTest, eventually


class Reload(MachineTest):
    def start(self, text):
        (self.dir / "conf").write_text(text)
        self.daemon = self.serve(options=[f"--config={self.dir}/conf"])

    def reload(self, text=None):
        """Returns the line that it logs."""
        def lines():
            return [line for line in self.daemon.output().splitlines() if "reloaded" in line]
        if text is not None:
            (self.dir / "conf").write_text(text)
        count = len(lines())
        self.daemon.process.send_signal(signal.SIGHUP)
        return eventually(lambda: lines()[count:])[0]

    def test_settings_and_the_token_change_and_a_bad_file_changes_nothing(self):
        self.add_driver(one_gpu())
        token = self.dir / "token"
        token.write_text("a" * 16)
        guarded = f"[http]\ntoken_file = {token}\n"
        self.start(guarded)

        def accepted_tokens():
            return [letter for letter in "ab" if self.daemon.request(
                "DELETE", "/baselines/all", None, {"Authorization": f"Bearer {letter * 16}"}
            ).status == 200]
        self.assertEqual((accepted_tokens(), self.daemon.health()["status"]), (["a"], "unknown"))
        token.write_text("b" * 16)
        self.assertRegex(
            self.reload(guarded + "[health]\nexpected_gpus = 2\n[sensors]\ninterval = 5s\n"),
            "changed settings: health.expected_gpus; a restart is needed for sensors.interval$")
        self.assertEqual((accepted_tokens(), self.daemon.health()["status"]), (["b"], "faulty"))
        self.assertEqual(self.clvitals("baselines", "--set=health.expected_gpus=2").returncode, 0)

        token.write_text("short")
        self.assertRegex(self.reload(guarded), "old settings stay.*token_file")
        self.assertRegex(self.reload("[health]\nexpected = 1\n"), "old settings stay.*line 2")
        self.assertEqual((accepted_tokens(), self.daemon.health()["status"]), (["b"], "faulty"))

    def test_a_new_certificate_is_served_and_open_connections_go_on(self):
        def use(certificate, key):
            return (f"[http]\ntls_certificate_file = {self.dir}/{certificate}.pem\n"
                    f"tls_key_file = {self.dir}/{key}.key\n")

        def connect(trusted):
            connection = http.client.HTTPSConnection(
                "127.0.0.1", self.daemon.port,
                context=ssl.create_default_context(cafile=self.dir / f"{trusted}.pem"))
            self.addCleanup(connection.close)
            return connection

        def assert_answers(connection):
            connection.request("GET", "/healthz")
            self.assertIn(b"ok", connection.getresponse().read())

        def count_descriptors():
            return len(os.listdir(f"/proc/{self.daemon.process.pid}/fd"))
        self.make_certificate("old")
        self.make_certificate("new")
        self.start(use("old", "old"))
        self.assertEqual(self.clvitals("baselines").returncode, 0)  # so that the history is open
        early = connect("old")
        assert_answers(early)
        descriptors = count_descriptors()
        self.assertIn("the certificate's own key", self.reload(use("new", "old")))
        eventually(lambda: count_descriptors() <= descriptors)
        self.assertIn("changed settings: http.tls_cert", self.reload(use("new", "new")))
        assert_answers(connect("new"))
        assert_answers(early)
        early.close()
        eventually(lambda: count_descriptors() <= descriptors)
