"""Every layer, in both passes, on shapes drawn from a seed, as a share of mem_copy.

Usage: layer_shapes.py SEED [SHAPES] [WORKLOAD...]    (default: 30 shapes, and the `layers` suite)

Each of a shape's four sides is from 1 to 16,384, even in its logarithm, and odd half of the time.
A shape is kept if its tensor has from 50 MB to 1 GB. The exit status is 1 if a layer is not
verified or is under 60% of mem_copy. CLVITALS names the binary.
"""
import collections
import json
import math
import os
import random
import statistics
import subprocess
import sys
from pathlib import Path

BINARY = os.environ.get("CLVITALS", Path(__file__).resolve().parents[2] / "build/clvitals")
LONGEST_SIDE = 16384
LEAST_BYTES, MOST_BYTES = 50e6, 1e9
LEAST_SHARE = 0.6


def draw_side(generator):
    side = round(LONGEST_SIDE ** generator.random())
    even = side + side % 2
    return even - 1 if generator.random() < 0.5 else even


def draw_shapes(seed, count):
    generator = random.Random(seed)
    shapes = []
    while len(shapes) < count:
        sides = [draw_side(generator) for _ in range(4)]
        if LEAST_BYTES <= 4 * math.prod(sides) <= MOST_BYTES:
            shapes.append("x".join(map(str, sides)))
    return shapes


def run(workload, shape):
    """The results of those runs that took the shape."""
    command = [BINARY, "bench", workload, f"shape={shape}", "seconds=0.005", "--json"]
    job = json.loads(subprocess.run(command, capture_output=True).stdout)
    return [result for result in job["results"] if "shape" in result["params"]]


def label_of(result):
    words = [result["params"].get(key) for key in ("method", "operation", "pass")]
    return " ".join([result["workload"], *filter(None, words)])


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 30
    shares = collections.defaultdict(list)
    for shape in draw_shapes(int(sys.argv[1]), count):
        for workload in sys.argv[3:] or ["layers"]:
            for result in run(workload, shape):
                share = result["details"]["share_of_copy"] if result["status"] == "ok" else 0
                shares[label_of(result)].append((share, shape))
                if share < LEAST_SHARE:
                    print(f"{label_of(result)} {shape}: {share:.0%} {result['message'] or ''}",
                          flush=True)
    print(f"{'':28} median  least")
    for label, found in shares.items():
        median = statistics.median(share for share, _ in found)
        print(f"{label:28} {median:6.0%} {min(found)[0]:6.0%}  {min(found)[1]}")
    return 0 if min(min(found)[0] for found in shares.values()) >= LEAST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
