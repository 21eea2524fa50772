"""For products.py: cuBLAS's median seconds for each product, through PyTorch, by CUDA events.

Like clvitals, it warms up for 20 ms and measures for 20 ms, since the power limit slows a longer
run. A short product takes less time than the host needs to launch it, so there are two figures: as
it is called, and with all passes queued beforehand. cuBLAS takes fp8 and int8 only with B stored as
n x k, so it gets them so; and its fp8 sums stay in the matrix units, as ours do.
"""
import json
import statistics
import sys
import time

import torch

TYPES = {"fp32": torch.float32, "tf32": torch.float32, "fp64": torch.float64,
         "fp16": torch.float16, "bf16": torch.bfloat16, "fp8": torch.float8_e4m3fn,
         "int8": torch.int8}


def time_passes(action, count, head_start=False):
    events = [torch.cuda.Event(enable_timing=True) for _ in range(count + 1)]
    if head_start:
        torch.cuda._sleep(100_000 * count)  # cycles, in which the host queues all of the passes
    for event in events:
        action()
        event.record()
    torch.cuda.synchronize()
    return statistics.median(a.elapsed_time(b) for a, b in zip(events, events[1:])) / 1000


def median_seconds(action):
    estimate = time_passes(action, 2)
    if estimate > 8e-5:
        time.sleep(0.1)  # clvitals too starts each run on a card that has rested
    time_passes(action, min(int(0.02 / estimate) + 1, 300))
    called = time_passes(action, min(int(0.02 / estimate) + 5, 500))
    return {"called": called, "queued": time_passes(action, 40, True) if called < 8e-5 else called}


def operand(rows, columns, precision, transposed):
    shape = (columns, rows) if transposed else (rows, columns)
    values = torch.empty(shape, device="cuda", dtype=torch.float64).uniform_(-1, 1)
    stored = (values * 128 if precision == "int8" else values).to(TYPES[precision])
    return stored.T if transposed else stored


def action_of(m, n, k, precision, trans_a=False, trans_b=False):
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    a = operand(m, k, precision, trans_a)
    b = operand(k, n, precision, trans_b or precision in ("fp8", "int8"))
    if precision == "fp8":
        one = torch.ones((), device="cuda")
        return lambda: torch._scaled_mm(a, b, one, one, out_dtype=torch.bfloat16,
                                        use_fast_accum=True)
    if precision == "int8":
        return lambda: torch._int_mm(a, b)
    out = torch.empty(m, n, device="cuda", dtype=TYPES[precision])
    return lambda: torch.mm(a, b, out=out)


print(json.dumps([median_seconds(action_of(**case)) for case in json.load(sys.stdin)]))
