"""Compression, repeated requests for a job, and what a running job says of itself."""
import concurrent.futures
import gzip
import http.client

from fake_opencl import GPU, one_gpu
from machine import POCL, MachineTest, eventually

QUICK = {"workload": "pi", "params": {"n": 1000, "seconds": 0}}


class Replies(MachineTest):
    def fetch(self, daemon, path, **headers):
        connection = http.client.HTTPConnection(daemon.host, daemon.port, timeout=60)
        self.addCleanup(connection.close)
        connection.request("GET", path, headers={
            name.replace("_", "-"): value for name, value in headers.items()})
        reply = connection.getresponse()
        return reply, reply.read()

    def test_replies_are_compressed_for_those_who_ask(self):
        self.add_driver(one_gpu())
        daemon = self.serve("http.allowed_origins=https://grafana.example")
        for path in ("/", "/workloads", f"/devices/{GPU}"):
            plain, text = self.fetch(daemon, path)
            for origin in ({}, {"Origin": "https://grafana.example"}):
                packed, body = self.fetch(daemon, path, Accept_Encoding="gzip", **origin)
                self.assertEqual(gzip.decompress(body), text)
                self.assertLess(len(body), len(text) / 2)
            for name in ("Content-Type", "Content-Security-Policy", "Vary"):
                self.assertEqual(packed.headers[name], plain.headers[name])
            self.assertIn("Accept-Encoding", plain.headers["Vary"])
            self.assertEqual(packed.headers["ETag"], "W/" + plain.headers["ETag"])
            again, body = self.fetch(daemon, path, Accept_Encoding="gzip",
                                     If_None_Match=packed.headers["ETag"])
            self.assertEqual((again.status, body), (304, b""))

        for codings, wanted in [("br, GZip ; Q=0.5", "gzip"), ("*", "gzip"), ("gzip;q=0", None),
                                ("*, gzip; q=0.0", None), ("gzip,*;q=0", "gzip"), ("", None),
                                ("identity", None), ("gzipped", None), (",;=,gzip;q=x", None)]:
            reply, _ = self.fetch(daemon, "/metrics", Accept_Encoding=codings)
            self.assertEqual(reply.headers["Content-Encoding"], wanted, codings)
        reply, _ = self.fetch(daemon, "/healthz", Accept_Encoding="gzip")
        self.assertIsNone(reply.headers["Content-Encoding"])

        def scrape():
            return gzip.decompress(self.fetch(daemon, "/metrics", Accept_Encoding="gzip")[1])
        self.assertNotIn(b'workload="pi"', scrape())
        daemon.bench("pi")
        eventually(lambda: b'workload="pi"' in scrape())

    def test_a_request_with_its_key_starts_one_job_however_often_it_comes(self):
        self.add_driver(one_gpu())
        daemon = self.serve()

        def post(key, body=QUICK, query=""):
            return daemon.request("POST", "/bench" + query, body, {"Idempotency-Key": key})
        self.assertRefused(post("first", {"workload": "nothing"}), 400, "workload")
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            first, = {reply.json["id"] for reply in pool.map(post, ["first"] * 4)}
        late = post("first", query="?wait=100")
        self.assertEqual((late.status, late.json["id"], late.json["state"]), (200, first, "done"))
        self.assertRefused(post("first", {"workload": "relu"}), 422, first)
        for key in ("", "two words", "x" * 129, "é"):
            self.assertRefused(post(key), 400, "Idempotency-Key")
        second = post("x" * 128).json["id"]
        self.assertEqual([job["id"] for job in daemon.get("/jobs")["jobs"]], [second, first])

    def test_a_long_job_has_its_true_progress_its_time_left_and_a_figure(self):
        self.add_pocl()
        daemon = self.serve()
        job_id = daemon.submit("pi", n=1000, seconds="8h")

        def with_figure():
            job = daemon.get(f"/jobs/{job_id}")
            return any(run["value"] for run in job.get("running", ())) and job
        job = eventually(with_figure)
        self.assertTrue(0 < job["progress"] < 0.01, job)
        self.assertAlmostEqual(job["remaining_seconds"], 8 * 3600, delta=100)
        run, = job["running"]
        self.assertEqual((run["device"], run["stage"], run["unit"]), (POCL, None, "items/s"))
        self.assertNotIn("running", daemon.request("DELETE", f"/jobs/{job_id}").json)

    def test_results_are_picked_by_label(self):
        self.add_driver(one_gpu())
        daemon = self.serve()
        wanted, _ = daemon.bench("pi", n=1000), daemon.bench("pi", n=2000)
        page = daemon.get(f"/results?device={GPU}&workload=pi&limit=1&label="
                          + wanted["label"].replace(" ", "+"))
        self.assertEqual([entry["result"] for entry in page["results"]], [wanted])
