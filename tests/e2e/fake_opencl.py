"""Scripts for the fake OpenCL driver (tests/fakes/icd.c)."""
import struct

TYPES = {"cpu": 2, "gpu": 4, "accelerator": 8, "custom": 16}
PROPERTIES = {
    "type": (0x1000, "Q"), "vendor_id": (0x1001, "I"), "compute_units": (0x1002, "I"),
    "max_group": (0x1004, "N"), "clock": (0x100C, "I"), "max_alloc": (0x1010, "Q"),
    "images": (0x1016, "I"), "memory": (0x101F, "Q"), "name": (0x102B, None),
    "vendor": (0x102C, None), "profile": (0x102E, None), "version": (0x102F, None),
    "extensions": (0x1030, None), "fp64_config": (0x1032, "Q"), "uuid": (0x106A, None),
    "pci": (0x410F, None), "amd_topology": (0x4037, None), "nv_bus": (0x4008, "I"),
    "nv_slot": (0x4009, "I"), "nv_domain": (0x400A, "I"), "nv_major": (0x4000, "I"),
    "nv_minor": (0x4001, "I"), "driver_version": (0x102D, None), "unified": (0x1035, "I"),
    "cache": (0x101E, "Q"), "item_sizes": (0x1005, None), "timer_resolution": (0x1025, "N"),
}
GPU = "pci-0000-01-00-0"


class Error(int):
    """In place of a value: the query fails with this code, and leaves junk in its outputs."""


def encode(value, layout=None):
    if isinstance(value, Error):
        return int(value)
    if isinstance(value, str):
        value = value.encode() + b"\0"
    return (struct.pack(layout, value) if layout else value).hex()


def device(kind="gpu", bus=None, **properties):
    extensions = "cl_khr_fp64"
    if bus is not None:
        properties["pci"] = struct.pack("4I", 0, bus, 0, 0)
        extensions += " cl_khr_pci_bus_info"
    if "uuid" in properties:
        extensions += " cl_khr_device_uuid"
    properties = {"type": TYPES[kind], "name": "Fake GPU", "vendor_id": 0xfa4e,
                  "extensions": extensions, "memory": 1 << 27, "max_alloc": 1 << 25, **properties}
    return {PROPERTIES[key][0]: encode(value, PROPERTIES[key][1])
            for key, value in properties.items()}


def driver(*devices, name="Fake", **faults):
    return {"platform": {0x0902: encode(name)}, "devices": devices, **faults}


def one_gpu(**faults):
    return driver(device(bus=1), **faults)


# Seconds for a work-item, or a byte. The link runs at 40 GB/s, and fp32 at 195 GFLOP/s.
PACE = {"chains": 1e-6, "*": 2e-8, "gemm_tiled": 1e-6, "screen_arithmetic": 1e-5,
        "byte": 1 / 40e9}


def paced_gpus(count=1, **properties):
    """Small GPUs of an exact speed, for a machine with the fake clock."""
    small = {"compute_units": 1, "memory": 1 << 24, "max_alloc": 1 << 22, "unified": 0,
             "driver_version": "550.1", **properties}
    return driver(*(device(bus=bus + 1, **small) for bus in range(count)), pace=PACE,
                  timestamp_factor=0)
