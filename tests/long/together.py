"""How the time of a check grows with the cards, on fake ones that are busy or that mostly wait."""
import time

from rig import Rig, paced_gpus, sound_card

OTHER = {"ComputeRunningProcesses_v3": [[40, 1 << 20]]}


def time_check(count, **card):
    with Rig() as rig:
        rig.add_driver({**paced_gpus(count), "delay": {"clCreateContext": 5}})
        rig.add_nvml(*(sound_card(bus + 1, **card) for bus in range(count)))
        start = time.monotonic()
        verdict = rig.clvitals("check").stdout
        return f"{time.monotonic() - start:.2f} s, {verdict[:60].strip()}"


time_check(1)  # fills the compile cache
for count in (1, 8):
    print(f"{count} that wait 5 s for a context: {time_check(count)}")
    print(f"{count} that are busy: {time_check(count, **OTHER)}")
