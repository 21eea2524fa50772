"""How well the screen finds defects that are planted in an NVIDIA card, and that it raises no false
alarm on any device. It needs `make all build/fakes/inject_ptx.so`, and an idle device.

  planted.py check COUNT [SEED]     `clvitals check` against a stuck bit, one result value in 1e5,
                                    and one cycle in 1e6, in random classes, units, lanes and bits
  planted.py rare COUNT [SEED]      a minute of `screen` against one cycle in 1e8
  planted.py build check|rare COUNT [SEED]    only compiles those defects, side by side
  planted.py sound-checks COUNT     checks with no defect
  planted.py sound-screens COUNT [KEY=VALUE...]    with workload=deep_screen, each after a burn
"""
import concurrent.futures
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("CLVITALS", ROOT / "build/clvitals")
INJECTOR = os.environ.get("INJECTOR", ROOT / "build/fakes/inject_ptx.so")
UNITS = int(os.environ.get("UNITS", "132"))

# A pattern for tests/fakes/inject_ptx.c, and how many bits its results have.
ARITHMETIC = [
    (r":add\.(rn\.)?f32", 32), (r":mul\.(rn\.)?f32", 32), (r":fma\.rn\.f32", 32),
    (r":div\..*f32", 32), (r":sqrt\..*f32", 32), (r":add\.(rn\.)?f64", 64),
    (r":mul\.(rn\.)?f64", 64), (r":fma\.rn\.f64", 64), (r":div\.rn\.f64", 64),
    (r":sqrt\.rn\.f64", 64), (r":add\.rn\.f16x2", 32), (r":mul\.rn\.f16x2", 32),
    (r":fma\.rn\.f16x2", 32), (r":fma\.rn\.bf16x2", 32), (r":cvt\.rn\.f32\.", 32),
    (r":cvt\.rzi\.", 32), (r":cvt\.rn\.b?f16x2", 32), (r":(min|max)\.f32", 32),
    (r":mul\.lo\.s32", 32), (r":mul\.hi\.[su]32", 32), (r":div\.[su]32", 32),
    (r":rem\.[su]32", 32), (r":dp4a", 32), (r":ex2\.approx", 32), (r":(sin|cos)\.approx", 32),
    (r":(rsqrt|rcp)\.approx", 32), (r":lg2\.approx", 32),
]
MATRIX = [
    (r":mma.*f32\.f16", 128), (r":mma.*bf16", 128), (r":mma.*tf32", 128), (r":mma.*s8", 128),
    (r":mma.*f64", 128), (r":wgmma.*f32\.f16", 128), (r":wgmma.*bf16", 128),
    (r":wgmma.*tf32", 128), (r":wgmma.*e4m3", 128), (r":wgmma.*s8", 128),
]
OTHERS = [
    (r":setp\..*f(32|64)", 1), (r":shr\.s32", 32), (r":shl\.b32", 32), (r":xor\.b32", 32),
    (r":(prmt|brev)\.b32", 32), (r":shfl", 32), (r":vote", 32), (r":redux", 32),
    (r":atom\.shared", 32), (r":atom\.global", 32), (r"screen_registers:add", 32),
    (r":ld\.shared", 32), (r":ldmatrix", 32), (r":ld\.global\.(nc\.)?u32", 32),
    (r":ld\.global\.cg", 128),
]
KINDS = [("set", 1), ("data", 1e5), ("time", 1e6)]


def draw_defects(test, count, seed):
    """Every class comes once before any comes twice, and then with another kind."""
    chance = random.Random(seed)
    classes = ARITHMETIC + MATRIX + (OTHERS if test == "check" else [])
    chance.shuffle(classes)
    for i in range(count):
        pattern, bits = classes[i % len(classes)]
        mode, one_in = KINDS[(i % len(classes) + i // len(classes)) % len(KINDS)]
        if test == "rare":
            mode, one_in = "time", 1e8
        yield (f"{pattern} {chance.randrange(UNITS)} {chance.randrange(32)} "
               f"{chance.randrange(bits)} {mode} {one_in:g}")


def clvitals(*arguments, **env):
    """Its reply, and the seconds that it took. Each run has a history of its own."""
    with tempfile.TemporaryDirectory() as state:
        start = time.monotonic()
        done = subprocess.run([BINARY, *arguments, "--json", "--state-dir", state], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, timeout=120,
                              env={**os.environ, **env})
        return json.loads(done.stdout), time.monotonic() - start


def planted(defect):
    return {"LD_PRELOAD": str(INJECTOR), "DEFECT": defect}


def screen_of(job):
    return next(result for result in job["results"] if result["workload"] == "screen")


def build(test, count, seed="1"):
    def compile_one(defect):
        with tempfile.TemporaryDirectory() as no_cards:  # the card's lock goes by this folder
            clvitals("bench", "check" if test == "check" else "screen", "--force",
                     f"--set=sensors.sysfs_root={no_cards}",
                     **planted(defect), DEFECT_BUILD_ONLY="screen_arithmetic")
    with concurrent.futures.ThreadPoolExecutor(max(os.cpu_count() - 2, 1)) as pool:
        list(pool.map(compile_one, draw_defects(test, int(count), int(seed))))
    return True


def find(test, count, seed="1"):
    caught = named = 0
    for defect in draw_defects(test, int(count), int(seed)):
        command = ["check"] if test == "check" else ["bench", "screen", "seconds=60", "--force"]
        reply, seconds = clvitals(*command, **planted(defect))
        result = screen_of(reply.get("job", reply))
        details = result["details"] or {}
        found = details.get("defects") or [{}]
        right_unit = {entry.get("compute_unit") for entry in found} == {int(defect.split()[1])}
        caught += result["status"] == "wrong_result"
        named += right_unit
        print(f"{'caught' if right_unit else 'MISSED'} {defect}: {result['status']} "
              f"{result['params'].get('variant')} {details.get('pattern')} {found[0].get('kind')} "
              f"lane {found[0].get('lane')} {found[0].get('values')} {seconds:.1f} s, "
              f"{details.get('operations_checked')} operations", flush=True)
    print(f"{caught} of {count} caught, {named} with the right unit and no other")
    return named == caught >= (0.95 if test == "check" else 0.9) * int(count)


def summarise(results, seconds):
    alarms = [result for result in results if result["status"] != "ok"
              or result["details"]["slow_units"]]
    for alarm in alarms[:5]:
        print(alarm["status"], alarm["message"], alarm["details"])
    sound = [result for result in results if result["status"] == "ok"]
    values = sorted(result["value"] for result in sound) or [0]
    print(f"{len(alarms)} alarms in {len(results)}; {min(seconds):.2f} to {max(seconds):.2f} s, "
          f"median {statistics.median(seconds):.2f}; {values[0]:.4g} to {values[-1]:.4g} OP/s")
    for key in ("compute_units_tested", "operations_checked", "slowest_unit_ratio"):
        figures = [result["details"][key] or 0 for result in sound] or [0]
        print(f"  {key}: {min(figures):g} to {max(figures):g}")
    print("  the last:", *(results[-1][key] for key in ("params", "conditions")), flush=True)
    return not alarms


def summarise_burns(burns):
    """A burn screens the card straight after each type of product."""
    sound = [burn for burn in burns if burn["status"] == "ok"]
    if burns:
        capped = sum("power_cap" in burn["conditions"]["throttle_reasons"] for burn in sound)
        print(f"{len(burns) - len(sound)} alarms in {len(burns)} burns, which had "
              f"{sum(burn['details']['screens'] for burn in sound)} screens; the power cap acted "
              f"in {capped}", *(burn["message"] for burn in burns if burn not in sound))
    return len(sound) == len(burns)


def sound_checks(count):
    runs = [clvitals("check") for _ in range(int(count))]
    verdicts = [reply["status"] for reply, _ in runs]
    print({verdict: verdicts.count(verdict) for verdict in verdicts},
          *{reply["reason"] for reply, _ in runs if reply["status"] != "healthy"})
    quiet = summarise([screen_of(reply["job"]) for reply, _ in runs], [s for _, s in runs])
    return quiet and set(verdicts) == {"healthy"}


def sound_screens(count, *settings):
    """Through a daemon, which keeps its context from one screen to the next."""
    params = dict(setting.split("=") for setting in settings)
    workload = params.pop("workload", "screen")
    token = os.urandom(16).hex()
    with tempfile.TemporaryDirectory() as state:
        Path(state, "token").write_text(token)
        daemon = subprocess.Popen([BINARY, "serve", "--listen=127.0.0.1:0", "--state-dir", state,
                                   f"--set=http.token_file={state}/token"], text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        try:
            url = next(line for line in daemon.stdout if "listening on" in line).split()[-1]
            concurrent.futures.ThreadPoolExecutor(1).submit(daemon.stdout.read)

            def ask(path, body=None):
                request = urllib.request.Request(url + path, body and json.dumps(body).encode(),
                                                 {"Authorization": f"Bearer {token}"})
                with urllib.request.urlopen(request, timeout=420) as reply:
                    return json.load(reply)
            results, seconds, burns = [], [], []
            for _ in range(int(count)):
                start = time.monotonic()
                job = ask("/bench", {"workload": workload, "params": params, "force": True})
                job = ask(f"/jobs/{job['id']}?wait=400")
                results.append(screen_of(job))
                burns += [result for result in job["results"] if result["workload"] == "burn"]
                seconds.append(time.monotonic() - start)
        finally:
            daemon.terminate()
            daemon.wait()
    return summarise(results, seconds) & summarise_burns(burns)


def main(command=None, *arguments):
    if command in ("check", "rare"):
        return find(command, *arguments)
    commands = {"build": build, "sound-checks": sound_checks, "sound-screens": sound_screens}
    return commands[command](*arguments) if command in commands else sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
