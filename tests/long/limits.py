"""Slow clients, huge requests and unread replies against a daemon with 256 MB of address space; and
writes from an address that is not loopback. Run it in a network of its own:

    unshare -rn python3 tests/long/limits.py
"""
import contextlib
import http.client
import json
import resource
import socket
import subprocess
import time

from rig import ROOT, Prober, Rig, paced_gpus, sound_card, status_number

OTHER_ADDRESS = "192.0.2.1"
HEAD = b"POST /bench HTTP/1.1\r\nHost: localhost\r\n"


def connect(daemon, stack):
    return stack.enter_context(socket.create_connection((daemon.host, daemon.port), 10))


def trickle(daemon, count, seconds):
    with contextlib.ExitStack() as stack, Prober(daemon) as prober:
        clients = [connect(daemon, stack) for _ in range(count)]
        for second in range(seconds):
            for client in clients:
                with contextlib.suppress(OSError):  # past the limit, the oldest are shut out
                    client.send((HEAD + b"X: " + b"x" * seconds)[second:second + 1])
            time.sleep(1)
    print(f"{count} clients at a byte a second: slowest of {prober.count} scrapes "
          f"{prober.slowest_ms:.1f} ms")
    assert prober.count > 100 and prober.slowest_ms < 100


def refuse(daemon, name, head, piece, pieces):
    """Sends on until the daemon has closed the connection, as a careless client would."""
    with contextlib.ExitStack() as stack:
        client = connect(daemon, stack)
        start = time.perf_counter()
        with contextlib.suppress(OSError):
            client.sendall(HEAD + head + b"\r\n")
            for _ in range(pieces):
                client.sendall(piece)
        response = http.client.HTTPResponse(client)
        response.begin()
        message = json.loads(response.read())["error"]["message"]
        taken_s = time.perf_counter() - start
    print(f"{name}: {response.status} after {taken_s:.3f} s: {message}")
    assert response.status in (400, 413) and taken_s < 1


def leave_unread(daemon):
    for _ in range(3):
        daemon.request("DELETE", f"/jobs/{daemon.submit('acceptance', 'all')}")
    size = len(daemon.request("GET", "/jobs").text)
    with contextlib.ExitStack() as stack, Prober(daemon) as prober:
        for _ in range(500):
            client = connect(daemon, stack)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.send(b"GET /jobs HTTP/1.1\r\n\r\n")
        daemon.request("GET", "/jobs")  # comes after them all, or gives up after 15 s
    print(f"500 pages of {size / 1e6:.1f} MB left unread: slowest scrape {prober.slowest_ms:.1f} "
          f"ms, peak resident {status_number(daemon.process.pid, 'VmHWM') / 1e3:.0f} MB")


def write_from_elsewhere(rig):
    daemon = rig.serve(listen=f"{OTHER_ADDRESS}:0")
    paths = json.loads((ROOT / "src/http/openapi.json").read_text())["paths"]
    writes = [(method.upper(), route) for route in paths for method in paths[route]
              if method != "get"]
    for method, route in writes:
        rig.assertRefused(daemon.request(method, route, None, {"Host": "localhost"}), 403,
                          "come from loopback")
    print(f"all {len(writes)} writes from {OTHER_ADDRESS} are refused")


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], __doc__
    subprocess.run(f"ip link set lo up && ip address add {OTHER_ADDRESS}/32 dev lo", shell=True,
                   check=True)
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    with Rig() as rig:
        rig.add_driver(paced_gpus(80))
        rig.add_nvml(*(sound_card(bus + 1) for bus in range(8)))
        daemon = rig.serve()
        daemon.get("/devices")
        resource.prlimit(daemon.process.pid, resource.RLIMIT_AS, (256 * 10**6,) * 2)
        trickle(daemon, 500, 15)
        trickle(daemon, 2000, 5)
        megabyte = b" " * 10**6
        refuse(daemon, "1 GB", b"Content-Length: 1000000000\r\n", megabyte, 1000)
        refuse(daemon, "1 GB in chunks", b"Transfer-Encoding: chunked\r\n",
               b"f4240\r\n" + megabyte + b"\r\n", 1000)
        for depth in (100000, 60000):
            refuse(daemon, f"{depth} brackets", b"Content-Length: %d\r\n" % depth, b"[" * depth, 1)
        leave_unread(daemon)
        assert daemon.stop() == 0
        write_from_elsewhere(rig)


if __name__ == "__main__":
    main()
