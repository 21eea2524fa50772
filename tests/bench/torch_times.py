"""For peers.py: the median seconds of each case in PyTorch eager, by CUDA events.

The passes are queued without waiting, so that the host's time to launch them is not counted.
"""
import json
import statistics
import sys

import torch
from torch.nn import functional as f


def median_seconds(action):
    for _ in range(5):
        action()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(16)]
    for event in events:
        action()
        event.record()
    torch.cuda.synchronize()
    return statistics.median(a.elapsed_time(b) for a, b in zip(events, events[1:])) / 1000


def random(*shape, dtype=torch.float32):
    return torch.empty(shape, device="cuda", dtype=dtype).uniform_(-1, 1)


def contrastive(a, b, similar):
    distance = torch.linalg.vector_norm(a - b, dim=1)
    return torch.where(similar, distance, (1 - distance).relu()).square().mean() / 2


def action_of(name, shape, kind="fp32"):
    if name == "gemm":
        dtype = torch.float16 if kind == "fp16" else torch.float32
        a, b = random(shape[0], shape[2], dtype=dtype), random(shape[2], shape[1], dtype=dtype)
        return lambda: a @ b
    if name in ("host_to_device", "device_to_host"):
        ends = [random(*shape), torch.ones(shape).pin_memory()]
        target, source = ends if name == "host_to_device" else ends[::-1]
        return lambda: target.copy_(source, non_blocking=True)
    x, y, slopes = random(*shape), random(*shape), random(shape[1])
    labels = torch.randint(shape[1], (shape[0], *shape[2:]), device="cuda")
    similar = labels % 2 == 1
    return {
        "relu": x.relu, "prelu": lambda: f.prelu(x, slopes), "sigmoid": x.sigmoid, "tanh": x.tanh,
        "bnll": lambda: f.softplus(x), "dropout": lambda: f.dropout(x), "eltwise": lambda: x + y,
        "threshold": lambda: (x > 0).float(), "mvn": lambda: f.instance_norm(x),
        "pooling": lambda: f.max_pool2d(x, 3, 2, ceil_mode=True), "softmax": lambda: x.softmax(1),
        "lrn": lambda: f.local_response_norm(x, 5, 1), "im2col": lambda: f.unfold(x, 3, padding=1),
        "softmax_loss": lambda: f.cross_entropy(x, labels),
        "contrastive_loss": lambda: contrastive(x, y, similar),
    }[name]


torch.backends.cuda.matmul.allow_tf32 = False
print(json.dumps([median_seconds(action_of(*case)) for case in json.loads(sys.argv[1])]))
