"""Runs matrix and gemm beside cuBLAS on the first GPU, and prints the ratios (above 1: ours ahead).

Usage: products.py [peak] [large] [named] [random] [SEED]    (default: all, with a new seed)

It needs PyTorch with CUDA. CLVITALS names the binary. The power limit moves a large product's
speed by several percent from run to run, so each side runs those three times, for the median.
"""
import contextlib
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

BINARY = os.environ.get("CLVITALS", Path(__file__).resolve().parents[2] / "build/clvitals")
PRECISIONS = ["fp16", "bf16", "tf32", "fp8", "int8", "fp64"]
SECTIONS = ["peak", "large", "named", "random"]
RUNS = 3
REST_SECONDS = 0.1
NAMED_SHAPES = [(256, 256, 256), (1024, 1024, 1024), (1023, 1025, 1027), (3001, 2003, 1009),
                (1, 4096, 4096), (32, 4096, 4096), (4096, 32, 4096), (4096, 4096, 32),
                (128, 128, 65536)]


@contextlib.contextmanager
def daemon():
    """Gives a function that runs a workload. The card is free again afterwards."""
    with tempfile.TemporaryDirectory() as state, subprocess.Popen(
            [BINARY, "serve", "--state-dir", state, "--listen", "127.0.0.1:0"],
            stderr=subprocess.STDOUT, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[1] for line in process.stdout
                       if (found := re.search(r"listening on (http://\S+)", line)))

            def bench(workload, params, rest=0.0):
                time.sleep(rest)
                body = json.dumps({"workload": workload, "params": params}).encode()
                with urllib.request.urlopen(f"{url}/bench?wait=120", body) as reply:
                    result, = json.load(reply)["results"]
                assert result["status"] == "ok", result
                return result
            yield bench
        finally:
            process.terminate()


def cublas(cases):
    """In a process of its own, since a card that PyTorch holds is busy."""
    return json.loads(subprocess.check_output(
        [sys.executable, Path(__file__).with_name("cublas_times.py")], input=json.dumps(cases),
        text=True))


def medians(values):
    return [statistics.median(values[i:i + RUNS]) for i in range(0, len(values), RUNS)]


def random_cases(seed):
    """Sides are even in their logarithm. Half of the shapes are odd, and half multiples of 8."""
    draw = random.Random(seed)
    for i in range(30):
        sides = [int(2 ** draw.uniform(0, 14)) for _ in "mnk"]
        sides = [side | 1 if i // 4 % 2 else -(-side // 8) * 8 for side in sides]
        for precision in ("fp32", "bf16"):
            yield dict(zip("mnk", sides), trans_a=i % 2 == 1, trans_b=i // 2 % 2 == 1,
                       precision=precision)


def large_cases():
    sides = [(side, precision) for precision in PRECISIONS + ["fp32"] for side in (4096, 8192)]
    return [{"m": side, "n": side, "k": side, "precision": precision}
            for side, precision in sides + [(4097, "fp16"), (4097, "fp32")]]


def named_cases():
    return [dict(zip("mnk", sides), precision=precision)
            for sides in NAMED_SHAPES for precision in ("fp32", "bf16")]


def name_of(case):
    ways = "".join("NT"[case.get(key, False)] for key in ("trans_a", "trans_b"))
    return f"{case['precision']} {case['m']}x{case['n']}x{case['k']} {ways}"


def print_large(cases, ours, theirs):
    for case, own, peer in zip(cases, medians(ours), medians([t["called"] for t in theirs])):
        work = 2 * case["m"] * case["n"] * case["k"] / 1e12
        print(f"{name_of(case):28} {work / own:7.1f} TFLOP/s, cuBLAS {work / peer:7.1f}"
              f" {peer / own:.2f}x")


def print_shapes(cases, ours, theirs):
    for case, own, peer in zip(cases, ours, theirs):
        print(f"{name_of(case):28} {own * 1e6:7.1f} us, cuBLAS {peer['called'] * 1e6:7.1f}"
              f" {peer['called'] / own:.2f}x; queued {peer['queued'] / own:.2f}x")
    for precision in ("fp32", "bf16"):
        for way in ("called", "queued"):
            ratios = [peer[way] / own for case, own, peer in zip(cases, ours, theirs)
                      if case["precision"] == precision]
            print(f"{precision}, cuBLAS as {way}: geometric mean",
                  f"{statistics.geometric_mean(ratios):.2f}x, least {min(ratios):.2f}x")


def main(words):
    seed = next((int(word) for word in words if word.isdigit()), random.randrange(10 ** 6))
    sections = [word for word in words if not word.isdigit()] or SECTIONS
    large = large_cases() if "large" in sections else []
    repeated = [case for case in large for _ in range(RUNS)]
    named = named_cases() if "named" in sections else []
    drawn = list(random_cases(seed)) if "random" in sections else []
    with daemon() as bench:
        for precision in PRECISIONS if "peak" in sections else []:
            runs = [bench("matrix", {"precision": precision}, REST_SECONDS)
                    for _ in range(RUNS)]
            print(f"matrix {precision} {runs[0]['params']['variant']}:",
                  *(f"{run['value'] / 1e12:.1f}" for run in runs), "TFLOP/s")
        ours = [bench("gemm", case, REST_SECONDS * (case in large))["seconds"]["median"]
                for case in repeated + named + drawn]
    theirs = cublas(repeated + named + drawn) if ours else []
    print_large(large, ours[:len(repeated)], theirs[:len(repeated)])
    if named:
        print_shapes(named, ours[len(repeated):], theirs[len(repeated):])
    if drawn:
        print(f"seed {seed}")
        print_shapes(drawn, ours[-len(drawn):], theirs[-len(drawn):])


if __name__ == "__main__":
    main(sys.argv[1:])
