"""Runs clvitals beside whichever peers are installed, on one device, and prints the ratios.

Usage: peers.py [peak] [gemm] [layers] [repeat]    (default: all; a ratio above 1 is ours ahead)

The peers are `clpeak` and `OpenCL-Benchmark` on the PATH, CLBlast through the `blas` workload, and
PyTorch with CUDA. They all take the first GPU: set OCL_ICD_VENDORS to leave only its driver.
CLVITALS names the binary.
"""
import importlib.util
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

BINARY = os.environ.get("CLVITALS", Path(__file__).resolve().parents[2] / "build/clvitals")
HAS_TORCH = importlib.util.find_spec("torch") is not None

# By workload: the heading of clpeak's section, its line if not all, and OpenCL-Benchmark's row.
PEAKS = {
    "fp16": ("Half-precision", "", "FP16"), "fp32": ("Single-precision", "", "FP32"),
    "fp64": ("Double-precision", "", "FP64"), "mixed": ("Mixed-precision", "", None),
    "int8": ("Integer char", "", None), "int16": ("Integer short", "", "INT16"),
    "int24": ("Integer compute Fast", "", None), "int32": (r"Integer compute \(", "", "INT32"),
    "int64": (None, "", "INT64"), "int8_dot": ("INT8 dot", "", "INT8"),
    "mem_read": ("Global memory", "", "coalesced read"),
    "mem_write": (None, "", "coalesced +write"),
    "mem_local": ("Local memory", "", None), "mem_image": ("Image memory", "", None),
    "host_to_device": ("Transfer", "writebuffer", "send"),
    "device_to_host": ("Transfer", "readbuffer", "receive"),
    "host_duplex": (None, "", "bidirectional"), "launch_latency": ("Kernel launch", "round", None),
}
GPU_SHAPES = [(256,) * 3, (512,) * 3, (1024,) * 3, (2048,) * 3, (1000,) * 3, (1023, 1025, 1027),
              (3001, 2003, 1009), (4097,) * 3, (32, 4096, 4096), (4096, 32, 4096), (4096, 4096, 32),
              (128, 128, 65536)]
CPU_SHAPES = [(1024,) * 3, (1000,) * 3, (1023, 1025, 1027), (1031, 997, 1013)]
IMAGES, ROWS = (64, 64, 112, 112), (50176, 1024)


def ours(workload, **params):
    words = [f"{key}={value}" for key, value in params.items()]
    run = subprocess.run([BINARY, "bench", workload, *words, "--json"], capture_output=True)
    results = json.loads(run.stdout)["results"]
    assert all(result["status"] in ("ok", "unsupported") for result in results), run.stderr
    return results


def timed(action):
    start = time.monotonic()
    return action(), time.monotonic() - start


def run_peer(name):
    if not shutil.which(name):
        return ""
    text, seconds = timed(lambda: subprocess.run([name], stdin=subprocess.DEVNULL, text=True,
                                                 capture_output=True).stdout)
    print(f"{name}: {seconds:.1f} s")
    return text


def clpeak_figures(text, heading, line):
    section = heading and re.search(rf"^( *){heading}.*\n((?:\1 +.*\n)+)", text, re.M | re.I)
    found = re.findall(rf"(?:{line}).*: +([\d.]+)", section[2], re.I) if section else []
    return [float(value) * (1e-6 if "launch" in heading else 1e9) for value in found]


def benchmark_figures(text, row):
    found = re.findall(rf"{row}\b.* ([\d.]+) +([TG])(?:FLOPs|IOPs|B)/s", text) if row else []
    return [float(value) * (1e12 if prefix == "T" else 1e9) for value, prefix in found]


def peak():
    _, first = timed(lambda: ours("peak"))
    results, again = timed(lambda: ours("peak"))
    print(f"clvitals peak: {first:.1f} s, and {again:.1f} s the second time")
    texts = run_peer("clpeak"), run_peer("OpenCL-Benchmark")
    ways = ["host_to_device", "device_to_host"]
    for way, seconds in zip(ways, torch_seconds([[way, [1 << 25]] for way in ways])):
        if seconds:
            print(f"PyTorch, pinned, {way}: {(4 << 25) / seconds:.4g} B/s")
    for result in (result for result in results if result["value"]):
        heading, line, row = PEAKS.get(result["workload"], (None, "", None))
        best = min if result["unit"] == "s" else max
        peers = [best(found, default=None) for found in (clpeak_figures(texts[0], heading, line),
                                                         benchmark_figures(texts[1], row))]
        rival = best(filter(None, peers), default=None)
        ratio = f"{(result['value'] / rival) ** (1 if best is max else -1):.2f}x" if rival else ""
        print(f"{result['workload']:15} {result['value']:10.4g} {result['unit']:7}",
              *(f"{peer:10.4g}" if peer else " " * 10 for peer in peers), ratio)


def repeat():
    runs = [ours("peak") for _ in range(10)]
    for results in zip(*runs):
        if values := [result["value"] for result in results if result["value"]]:
            print(f"{results[0]['workload']} {max(values) / min(values) - 1:.2%}", end="; ")
    print()


def torch_seconds(cases):
    """In a process of its own, since a card that PyTorch holds is busy."""
    if not HAS_TORCH:
        return [None] * len(cases)
    return json.loads(subprocess.check_output(
        [sys.executable, Path(__file__).with_name("torch_times.py"), json.dumps(cases)]))


def gemm():
    on_gpu = ours("gemm")[0]["params"]["m"] > 1024
    shapes = GPU_SHAPES if on_gpu else CPU_SHAPES
    cases = [(shape, "fp32") for shape in shapes] + on_gpu * [
        ((side,) * 3, kind) for side, kind in ((4096, "fp32"), (8192, "fp32"), (4096, "fp16"),
                                               (4097, "fp16"), (8192, "fp16"))]
    ratios = []
    for (shape, kind), cublas in zip(cases, torch_seconds([["gemm", *case] for case in cases])):
        sizes = dict(zip("mnk", shape), precision=kind)
        result, = ours("gemm", **sizes)
        if not result["value"]:
            continue
        clblast = ours("blas", **sizes)[0]["value"] if kind == "fp32" else None
        ratios += [result["value"] / clblast] if clblast and shape in shapes else []
        peers = {"CLBlast": clblast, "cuBLAS": cublas and 2 * math.prod(shape) / cublas}
        print(f"{kind} {'x'.join(map(str, shape)):16} {result['value']:10.4g}",
              *(f"{name} {value:.4g} {result['value'] / value:.2f}x "
                for name, value in peers.items() if value))
    if ratios:
        print(f"geometric mean of {len(ratios)}: {statistics.geometric_mean(ratios):.2f}x CLBlast")


def layers():
    cases = [[name, IMAGES] for name in (
        "relu", "prelu", "sigmoid", "tanh", "bnll", "dropout", "eltwise", "threshold", "pooling",
        "lrn", "mvn", "contrastive_loss")] + [["softmax", ROWS], ["softmax_loss", ROWS],
                                              ["im2col", (8, *IMAGES[1:])]]
    ratios = []
    for (name, shape), peer in zip(cases, torch_seconds(cases)):
        if peer:
            seconds = ours(name, shape="x".join(map(str, shape)))[0]["seconds"]["median"]
            ratios.append(peer / seconds)
            print(f"{name:17} {seconds * 1e6:7.1f} us, PyTorch {peer * 1e6:7.1f} {ratios[-1]:.2f}x")
    if ratios:
        print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}x PyTorch")
    print("share of mem_copy:", "; ".join(
        " ".join([r["workload"], *(r["params"][key] for key in ("method", "operation", "pass")
                                   if key in r["params"]), f"{r['details']['share_of_copy']:.2f}"])
        for r in ours("layers")))


if __name__ == "__main__":
    SECTIONS = {"peak": peak, "gemm": gemm, "layers": layers, "repeat": repeat}
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
