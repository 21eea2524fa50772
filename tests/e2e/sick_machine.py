"""The machine that the stored histories come from, and how their replies are compared."""
import contextlib
import sqlite3

from fake_opencl import device, paced_gpus
from fake_sensors import SensorTest, sound_card

SOUND, WRONG, WORN, SLOW, BROKEN, LOST = (f"pci-0000-{bus:02x}-00-0" for bus in range(1, 7))
AMD = "pci-0000-0a-00-0"
SETTINGS = ["health.expected_gpus=6", "history.max_jobs=1e6", "history.max_age=3650d"]
HOPPER = {"nv_major": 9, "nv_minor": 0, "clock": 800,
          "extensions": "cl_khr_pci_bus_info cl_nv_device_attribute_query"}
SYMPTOMS = {
    3: {"TotalEccErrors": [0, 2, 0, 2], "RemappedRows": [0, 1, 1, 1]},
    4: {"CurrentClocksThrottleReasons": 0x20, "ClockInfo": [700, 700, 2619, 700],
        "CurrPcieLinkWidth": 4},
}


def cards(count, symptoms):
    return [sound_card(bus, **{"MaxClockInfo": [800, 800, 2619, 800],
                               "ClockInfo": [800, 800, 2619, 800], **symptoms.get(bus, {})})
            for bus in range(1, count + 1)]


def last_cards():
    """The sixth has vanished, and two more cannot say who they are."""
    return [*cards(5, SYMPTOMS), sound_card(7, lost=True), sound_card(8, lost=True)]


def differences(old, new, path=""):
    """Where a reply lacks or changes what an older one had. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [found for key in old
                for found in differences(old[key], new.get(key, "(absent)"), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [found for index, pair in enumerate(zip(old, new))
                for found in differences(*pair, f"{path}[{index}]")]
    return [] if old == new else [f"{path}: {old!r} became {new!r}"]


def summarise_health(health):
    """The status of each device that has reasons, and their codes and those of their effects. The
    others' depends on the age of the history."""
    return {entry.get("id"): {"status": entry["status"], **{
        shown["code"]: True for reason in entry["reasons"]
        for shown in [reason, *reason.get("effects", [])]}}
        for entry in [health, *health["devices"]] if entry["reasons"]}


def compare_replies(old, new):
    """A job that a crash cut off ends when the history is next opened, so that time is left out."""
    def comparable(replies):
        jobs = [{**job, "finished_at": bool(job["finished_at"])}
                if (job["error"] or {}).get("code") == "interrupted" else job
                for job in replies["jobs"]]
        return {**replies, "jobs": jobs, "health": summarise_health(replies["health"])}
    return differences(comparable(old), comparable(new))


def read_jobs(daemon):
    jobs, before = [], ""
    while before is not None:
        page = daemon.get(f"/jobs?limit=200{before and '&before=' + before}")
        jobs += page["jobs"]
        before = page["next"]
    return jobs


def read_replies(daemon):
    """All that the API shows of a history."""
    filters = [f"device={SOUND}-second", "workload=gemm", "state=cancelled",
               f"device={WRONG}&workload=check&state=failed"]
    return {
        "jobs": read_jobs(daemon),
        "filtered": {query: [job["id"] for job in daemon.get(f"/jobs?{query}")["jobs"]]
                     for query in filters},
        "results": daemon.get(f"/results?device={SLOW}&workload=fp32"),
        "baselines": {f"{entry['device']} {entry['label']}@{entry['version']}": entry
                      for entry in daemon.get("/baselines")["baselines"]},
        "series": {series: value for series, value in daemon.metrics().items()
                   if series.startswith(("clvitals_benchmark_", "clvitals_device_check_"))},
        "health": daemon.health(),
    }


class SickMachine(SensorTest):
    """Six NVIDIA cards, the first with a second listing; an AMD card; and a CPU."""

    def add_cards(self, count=6):
        self.icd = self.add_driver(paced_gpus(count, **HOPPER))
        second = paced_gpus()
        self.second = self.add_driver(
            {**second, "platform": {0x0902: b"Second\0".hex()}, "devices": [
                *second["devices"], device("cpu", compute_units=1, memory=1 << 24,
                                           max_alloc=1 << 22)]}, name="second")
        self.nvml = self.add_nvml(*cards(count, {}))
        self.amd = self.add_pci("0000:0a:00.0", "0x1002", "amdgpu", {
            "unique_id": "a1b2c3d4e5f60718", "hwmon/hwmon0/temp1_input": 100000,
            "hwmon/hwmon0/temp1_crit": 100000})

    def add_cards_as_last_seen(self):
        self.add_cards(5)
        self.nvml.set(cards=last_cards())

    def load_history(self, path):
        self.history.parent.mkdir(exist_ok=True)
        with contextlib.closing(sqlite3.connect(self.history)) as database:
            database.executescript(path.read_text())
