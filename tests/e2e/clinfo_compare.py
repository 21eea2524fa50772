"""Holds the properties that clvitals serves against `clinfo --raw`.

Run by itself, it checks the machine's real drivers: clinfo_compare.py [CLVITALS]
"""
import json
import re
import subprocess
import sys


def plain(value):
    """Our value as a list of the words that clinfo would print."""
    if isinstance(value, list):
        return [word for item in value for word in plain(item)]
    if isinstance(value, dict):
        return f"{value['name']}:{plain(value['version'])[0]}".split()
    if isinstance(value, bool):
        return ["CL_TRUE" if value else "CL_FALSE"]
    return str(value).split()


def words(name, text):
    """clinfo's value, with numbers in decimal and versions with dots."""
    def number(match):
        value = int(match[0], 16)
        if "VERSION" in name or "FEATURES" in name:
            return f"{value >> 22}.{value >> 12 & 1023}.{value & 4095}"
        return str(value)
    text = re.sub(r"(?:^|(?<=:))0x[0-9a-f]+\b", number, text.removeprefix("PCI-E, "))
    return [word for word in text.split() if word != "|"]


def compare(raw, entry, pattern):
    """Returns how many properties agree, and the differences."""
    agreed, differences = 0, []
    for name, text in re.findall(pattern + r"(CL_(?:DEVICE|DRIVER|PLATFORM)_\w+) *(.*)", raw, re.M):
        if name == "CL_DEVICE_LUID_KHR" and not entry["properties"]["CL_DEVICE_LUID_VALID_KHR"]:
            continue  # clinfo prints memory that the driver never set
        if code := re.search(r"error (-\d+)>", text):
            ours = entry["property_errors"].get(name, "")
            # clinfo also fails where it asks for the content of an empty list.
            same = f"({code[1]})" in ours or entry["properties"].get(name) == []
        else:
            ours = entry["properties"].get(name)
            same = ours is not None and plain(ours) == words(name, text)
        agreed += same
        differences += [] if same else [(name, text, ours)]
    return agreed, differences


def compare_all(raw, inventory):
    """Compares the devices of the platforms that clinfo sees, matching them by version."""
    agreed, differences = 0, []
    for block in re.findall(r"^  CL_PLATFORM_NAME.*?\n\n", raw, re.M | re.S):
        version = re.search(r"CL_PLATFORM_VERSION +(.*)", block)[1].strip()
        suffix = re.search(r"CL_PLATFORM_ICD_SUFFIX_KHR +(.*)", block)[1]
        platform = next(p for p in inventory["platforms"] if p["version"] == version)
        devices = [d for d in inventory["devices"] if d["platform_id"] == platform["id"]]
        for count, found in [compare(block, platform, "^  ")] + [
                compare(raw, d, rf"^\[{suffix}/{i}\] +") for i, d in enumerate(devices)]:
            agreed += count
            differences += found
    return agreed, differences


if __name__ == "__main__":
    info = subprocess.check_output([(sys.argv + ["build/clvitals"])[1], "info", "--json"])
    total, wrong = compare_all(subprocess.check_output(["clinfo", "--raw"], text=True),
                               json.loads(info))
    print(f"{total} properties agree, {len(wrong)} differ", *wrong, sep="\n")
    sys.exit(bool(wrong) or not total)
