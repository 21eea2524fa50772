"""Holds a running daemon's readings of its first card against `nvidia-smi -q`.

Usage: nvidia_smi.py [URL]. Keep the card's load steady: some readings are up to 30 s old.
"""
import json
import subprocess
import sys
import urllib.request
from xml.etree import ElementTree

MIB = 1 << 20
WORDS = {"Active": 1, "Not Active": 0, "Enabled": 1, "Disabled": 0, "Yes": 1, "No": 0,
         "None": 0, "Reset": 1, "Reboot": 2, "Pass-Through": 1, "VGPU": 1, "Completed": 1,
         "In Progress": 0}
REASONS = {"power_cap": "sw_power_cap", "thermal": "sw_thermal_slowdown",
           "sync_boost": "sync_boost",
           "hw_slowdown": "hw_slowdown", "hw_thermal": "hw_thermal_slowdown",
           "hw_power_brake": "hw_power_brake_slowdown", "display_clocks": "display_clocks_setting",
           "application_clocks": "applications_clocks_setting"}
COUNTERS = {"power_cap": "sw_power_cap", "sync_boost": "sync_boost", "thermal": "sw_therm_slowdown",
            "hw_thermal": "hw_therm_slowdown", "hw_power_brake": "hw_power_brake"}
CLOCKS = {"graphics": "graphics", "sm": "sm", "memory": "mem", "video": "video"}
LINK = "pci/pci_gpu_link_info/"

# Our name and label; nvidia-smi's element; its unit in ours; the slack in its unit.
FIELDS = [
    ("utilization_ratio", "utilization/gpu_util", 0.01, 3),
    ("memory_utilization_ratio", "utilization/memory_util", 0.01, 5),
    *((f"engine_utilization_ratio.{ours}", f"utilization/{theirs}_util", 0.01, 1)
      for ours, theirs in (("encoder", "encoder"), ("decoder", "decoder"), ("jpeg", "jpeg"),
                           ("optical_flow", "ofa"))),
    *((f"memory_{part}_bytes", f"fb_memory_usage/{part}", MIB, 1)
      for part in ("total", "used", "free", "reserved")),
    *((f"mapped_memory_{part}_bytes.bar1", f"bar1_memory_usage/{part}", MIB, 4)
      for part in ("total", "used")),
    ("temperature_celsius.gpu", "temperature/gpu_temp", 1, 2),
    ("temperature_celsius.memory", "temperature/memory_temp", 1, 2),
    ("temperature_margin_celsius", "temperature/gpu_temp_tlimit", 1, 3),
    ("power_watts", "gpu_power_readings/average_power_draw", 1, 15),
    ("power_instant_watts", "gpu_power_readings/instant_power_draw", 1, 15),
    ("power_limit_watts", "gpu_power_readings/current_power_limit", 1, 0),
    *((f"clock_hertz.{ours}", f"clocks/{theirs}_clock", 1e6, 45)
      for ours, theirs in CLOCKS.items()),
    *((f"clock_max_hertz.{ours}", f"max_clocks/{theirs}_clock", 1e6, 0)
      for ours, theirs in CLOCKS.items()),
    ("performance_state", "performance_state", 1, 0),
    *((f"throttled.{ours}", f"clocks_event_reasons/clocks_event_reason_{theirs}", 1, 0)
      for ours, theirs in REASONS.items()),
    *((f"throttled_seconds_total.{ours}",
       f"clocks_event_reasons_counters/clocks_event_reasons_counters_{theirs}", 1e-6, 30e6)
      for ours, theirs in COUNTERS.items()),
    ("fan_speed_ratio.0", "fan_speed", 0.01, 3),
    ("pcie_generation", LINK + "pcie_gen/current_link_gen", 1, 0),
    ("pcie_generation_max", LINK + "pcie_gen/max_link_gen", 1, 0),
    ("pcie_width_lanes", LINK + "link_widths/current_link_width", 1, 0),
    ("pcie_width_max_lanes", LINK + "link_widths/max_link_width", 1, 0),
    ("pcie_replays_total", "pci/replay_counter", 1, 0),
    # It counts for 20 ms and we for 5 s, so only the order of size can agree.
    *((f"pcie_bytes_per_second.{way}", f"pci/{way}_util", 1024, 50000) for way in ("tx", "rx")),
    ("ecc_enabled", "ecc_mode/current_ecc", 1, 0),
    *((f"{ours}.{kind}", f"ecc_errors/{theirs}/dram_{kind}", 1, 0)
      for ours, theirs in (("ecc_errors_total", "volatile"),
                           ("ecc_lifetime_errors_total", "aggregate"))
      for kind in ("correctable", "uncorrectable")),
    ("remapped_rows_total.correctable", "remapped_rows/remapped_row_corr", 1, 0),
    ("remapped_rows_total.uncorrectable", "remapped_rows/remapped_row_unc", 1, 0),
    ("row_remap_pending", "remapped_rows/remapped_row_pending", 1, 0),
    ("row_remap_failed", "remapped_rows/remapped_row_failure", 1, 0),
    ("page_retirement_pending", "retired_pages/pending_retirement", 1, 0),
    ("mig_enabled", "mig_mode/current_mig", 1, 0),
    ("display_active", "display_active", 1, 0),
    ("power_limit_default_watts", "gpu_power_readings/default_power_limit", 1, 0),
    ("recovery_action", "gpu_recovery_action", 1, 0),
    ("fabric_ready", "fabric/state", 1, 0),
    ("sram_threshold_exceeded", "ecc_errors/aggregate/sram_threshold_exceeded", 1, 0),
    *((f"repair_pending.{part}", f"ecc_errors/{part}_repair_pending", 1, 0)
      for part in ("channel", "tpc")),
    *((f"spare_row_banks.{spare}",
       f"remapped_rows/row_remapper_histogram/row_remapper_histogram_{spare}", 1, 0)
      for spare in ("max", "high", "partial", "low", "none")),
    ("guest", "gpu_virtualization_mode/virtualization_mode", 1, 0),
]
TEXTS = {"serial": "serial", "firmware": "vbios_version", "part_number": "board_part_number",
         "inforom_version": "inforom_version/img_version", "gsp_firmware": "gsp_firmware_version"}


def number(text):
    if text in WORDS:
        return WORDS[text]
    return None if text == "N/A" else float(text.split()[0].strip("Px"))


def main():
    gpu = ElementTree.fromstring(subprocess.check_output(["nvidia-smi", "-q", "-x"])).find("gpu")
    url = (sys.argv + ["http://localhost:8080"])[1]
    entry = json.load(urllib.request.urlopen(f"{url}/sensors"))["sensors"][0]
    wrong = [key for key, path in TEXTS.items() if (entry[key] or "N/A") != gpu.findtext(path)]
    for name, path, unit, slack in FIELDS:
        key, _, label = name.partition(".")
        ours = (entry[key] or {}).get(label) if label else entry[key]
        theirs = number(gpu.findtext(path) or "nan")
        if ours != theirs and (None in (ours, theirs) or not abs(ours / unit - theirs) <= slack):
            wrong.append(f"{name}: {ours}; nvidia-smi has {gpu.findtext(path)}")
    print(f"{len(FIELDS) + len(TEXTS) - len(wrong)} fields agree, {len(wrong)} differ", *wrong,
          sep="\n")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
