"""Holds every constant and struct in src/sensors/nvml_api.h against the real nvml.h.

Usage: check_nvml.py DIRECTORY_OF_NVML_H. It writes static assertions, and has the compiler check.
"""
import re
import subprocess
import sys
from pathlib import Path

HEADER = Path(__file__).resolve().parents[2] / "src/sensors/nvml_api.h"
STRUCTS = {
    "pci": "PciInfo", "utilization": "Utilization", "memory": "Memory_v2", "bar1": "BAR1Memory",
    "margin": "MarginTemperature", "field": "FieldValue", "process": "ProcessInfo",
    "process_use": "ProcessUtilizationSample", "event": "EventData", "gpm_support": "GpmSupport",
    "gpm_metric": "GpmMetric", "gpm_query": "GpmMetricsGet", "licence": "GridLicensableFeature",
    "licences": "GridLicensableFeatures", "spare_rows": "RowRemapperHistogramValues",
    "sram": "EccSramErrorStatus", "repairs": "RepairStatus", "fabric": "GpuFabricInfo_v3",
    "fabric_v1": "GpuFabricInfo", "unrepairable": "UnrepairableMemoryStatus_v1",
}
CONSTANTS = {
    "EVENT_XID": "nvmlEventTypeXidCriticalError",
    "FABRIC_VERSION_2": "nvmlGpuFabricInfo_v2",
    **{f"REASON_{ours}": f"nvmlClocksThrottleReason{theirs}" for ours, theirs in {
        "APPLICATION_CLOCKS": "ApplicationsClocksSetting", "POWER_CAP": "SwPowerCap",
        "HW_SLOWDOWN": "HwSlowdown", "SYNC_BOOST": "SyncBoost", "SW_THERMAL": "SwThermalSlowdown",
        "HW_THERMAL": "HwThermalSlowdown", "POWER_BRAKE": "HwPowerBrakeSlowdown",
        "DISPLAY_CLOCKS": "DisplayClockSetting"}.items()},
}
# A header from before driver 590 lacks this, and its claims are then left out.
NEWEST = "UnrepairableMemory"


def claims(text):
    yield "NV_STRUCT_VERSION(struct nvml_memory, 2U) == nvmlMemory_v2"
    yield "NV_STRUCT_VERSION(struct nvml_margin, 1U) == nvmlMarginTemperature_v1"
    yield "NV_STRUCT_VERSION(struct nvml_sram, 1U) == nvmlEccSramErrorStatus_v1"
    yield "NV_STRUCT_VERSION(struct nvml_repairs, 1U) == nvmlRepairStatus_v1"
    yield "NV_STRUCT_VERSION(struct nvml_fabric, 3U) == nvmlGpuFabricInfo_v3"
    for name in re.findall(r"NV_(\w+) =", text):
        yield f"(long)NV_{name} == (long){CONSTANTS.get(name, 'NVML_' + name)}"
    for name, body in re.findall(r"^struct nvml_(\w+) \{(.*?)^\};", text, re.M | re.S):
        ours, theirs = f"struct nvml_{name}", f"nvml{STRUCTS[name]}_t"
        yield f"sizeof({ours}) == sizeof({theirs})"
        for member in re.findall(r"(\w+)(?:\[\w+\])?[,;]", re.sub(r"\{.*\}", "", body, flags=re.S)):
            yield f"offsetof({ours}, {member}) == offsetof({theirs}, {member})"
            yield f"sizeof((({ours} *)0)->{member}) == sizeof((({theirs} *)0)->{member})"


def main():
    found = list(claims(HEADER.read_text()))
    sources = "".join(path.read_text() for path in HEADER.parent.glob("nvml*.c"))
    found += [f"sizeof(&{call})" for call in set(re.findall(r'"(nvml[A-Z]\w+)"', sources))]
    if NEWEST not in Path(sys.argv[1], "nvml.h").read_text(errors="replace"):
        print(f"this header has no {NEWEST}, so that is not checked")
        found = [claim for claim in found if NEWEST not in claim]
    program = f'#include <stddef.h>\n#include <nvml.h>\n#include "{HEADER}"\n' + "".join(
        f'_Static_assert({claim}, "{claim}");\n' for claim in found)
    subprocess.run(["cc", "-fsyntax-only", "-w", "-I", sys.argv[1], "-x", "c", "-"], input=program,
                   text=True, check=True)
    print(f"{len(found)} constants, sizes, offsets and function names match")


if __name__ == "__main__":
    main()
