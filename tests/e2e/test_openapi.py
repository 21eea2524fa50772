"""The API's description, held against the standard and against the daemon."""
import json
import re
from pathlib import Path

import jsonschema

from fake_opencl import GPU, one_gpu
from fake_sensors import MIB, SensorTest, sound_card
from machine import ROOT

STANDARD = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")
LONG = {"workload": "pi", "params": {"n": 1000, "seconds": 600}}


def tighten(node):
    """As JSON Schema, and with no room for a key that the description lacks."""
    if isinstance(node, list):
        return [tighten(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: tighten(value) for key, value in node.items()}
    if node.get("type") == "object" and "properties" in node:
        node.setdefault("additionalProperties", False)
    if node.get("nullable") is True:
        node["type"] = [node["type"], "null"]
    return node


class OpenApi(SensorTest):
    def call(self, daemon, method, route, status, target="", body=None, headers=None):
        """`target` is the route's id, or its query, or both."""
        path = route.replace("{id}", target) if "{id}" in route else route + target
        reply = daemon.request(method, path, body, headers)
        self.assertEqual(reply.status, status, reply.text)
        response = self.document["paths"][route][method.lower()]["responses"][str(status)]
        if "$ref" in response:
            response = self.document["components"]["responses"][response["$ref"].split("/")[-1]]
        for name in response.get("headers", ()):
            self.assertIn(name, reply.headers)
        for kind, content in response.get("content", {}).items():
            self.assertRegex(reply.headers["Content-Type"], kind.replace("*", ""))
            jsonschema.Draft4Validator(
                tighten({**content["schema"], "components": self.document["components"]})
            ).validate(reply.json if "json" in kind else reply.text)
        self.seen.add((method, route, status))
        return reply

    def test_the_document_is_valid_and_names_what_the_source_does(self):
        document = self.serve().get("/openapi.json")
        jsonschema.Draft4Validator(json.loads(STANDARD.read_text())).validate(document)
        self.assertEqual({(method.upper(), route) for route, methods in document["paths"].items()
                          for method in methods},
                         {(method, route) for method, route, rest in re.findall(
                             r'\{"([A-Z]+)", "(/.*?)"(.*)',
                             (ROOT / "src/http/router.c").read_text())
                          if "is_for_commands" not in rest})
        for schema, source, prefix in [("ReasonCode", "finding.c", "REASON"),
                                       ("EventKind", "event.c", "EVENT")]:
            self.assertCountEqual(document["components"]["schemas"][schema]["enum"], re.findall(
                rf'\[{prefix}_\w+\] = "(\w+)"', (ROOT / "src/model" / source).read_text()))
        version = document["info"]["version"]
        self.assertEqual(self.clvitals("--version").stdout, f"clvitals {version}\n")
        self.assertIn(f"clvitals ({version})", (ROOT / "debian/changelog").read_text())

    def test_real_replies_from_every_route_fit_it(self):
        icd = self.add_driver(one_gpu())
        self.add_nvml(sound_card(1), sound_card(2, ComputeRunningProcesses_v3=[[40, MIB]]))
        daemon = self.watch("sensors.processes=on", "bench.queue_size=1")
        self.document, self.seen = daemon.get("/openapi.json"), set()

        def call(*arguments, **options):
            return self.call(daemon, *arguments, **options)
        quick = {"workload": "pi", "params": {"n": 1000, "seconds": 0.1}}
        done = call("POST", "/bench", 200, "?wait=100", quick).json["id"]
        icd.set(skip="*")
        call("POST", "/bench", 200, "?wait=100", quick)
        icd.set()
        call("POST", "/health/{id}", 200, GPU, {"note": "it smells"})
        call("POST", "/health/{id}", 400, GPU)
        call("GET", "/health", 503)
        for selector in (GPU, "nothing"):
            call("POST", "/check", 200, body={"device": selector})
        call("POST", "/check", 400, body={"workload": "pi"})
        running = call("POST", "/bench", 202, body=LONG).json["id"]
        call("POST", "/bench", 202, body=LONG)
        call("POST", "/bench", 429, body=LONG)
        call("POST", "/bench", 400, body="{")
        call("POST", "/bench", 403, body={"force": True})
        call("POST", "/bench", 413, body=" " * 70000)
        for route, target in [("/platforms/{id}", "fake"), ("/devices/{id}", GPU),
                              ("/jobs/{id}", done), ("/assets/{id}", "main.js"),
                              ("/report/{id}", "all")]:
            call("GET", route, 200, target)
            call("GET", route, 404, "nothing")
        for route in ("/platforms", "/devices", "/sensors", "/metrics", "/workloads", "/healthz",
                      "/openapi.json", "/"):
            tag = call("GET", route, 200).headers["ETag"]
        call("GET", "/", 304, headers={"If-None-Match": tag})
        for route, target in [("/jobs", ""), ("/jobs", "?results=false"), ("/baselines", ""),
                              ("/sensors/history", "?since=1"), ("/health", "?strict=false"),
                              ("/results", f"?device={GPU}&workload=pi"), ("/events", "?since=1h")]:
            call("GET", route, 200, target)
            call("GET", route, 400, "?x")
        self.assertTrue(call("GET", "/usage", 200).json["usage"])
        call("GET", "/usage", 400, "?limit=0")
        call("DELETE", "/jobs/{id}", 409, done)
        for route, target in [("/jobs/{id}", running), ("/health/{id}", "all"),
                              ("/baselines/{id}", GPU)]:
            call("DELETE", route, 200, target)
            call("DELETE", route, 404, "nothing")
        call("POST", "/sensors/pause", 200, body={"seconds": 5})
        call("GET", "/sensors", 200)
        daemon.stop()

        self.history.write_text("damaged " * 100)
        (self.dir / "token").write_text("t" * 16)
        daemon = self.serve(f"http.token_file={self.dir}/token")
        call("POST", "/bench", 401)
        call("GET", "/health", 200)
        call("GET", "/jobs", 503)
        call("GET", "/baselines", 503)
        self.assertEqual({(method, route) for method, route, status in self.seen if status == 200},
                         {(method.upper(), route) for route in self.document["paths"]
                          for method in self.document["paths"][route]})
