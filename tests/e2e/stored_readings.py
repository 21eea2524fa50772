"""Made-up past readings, for tests and the demo."""
import contextlib
import itertools
import math
import sqlite3
import time

LEVELS = {1: 3600, 10: 86400, 60: math.inf, 300: math.inf, 900: math.inf}  # step: longest age


def working_days(card, time_s):
    """Each card has a job for part of every few hours."""
    load = 0.9 + 0.1 * math.sin(time_s / 37) if (time_s / 3600 + 1.7 * card) % 7 < 4.5 else 0
    heat = 2 * math.sin(time_s / 86400 * math.tau) + 38 * load
    return [load, 6e10 * (load > 0), 34 + heat, 70 + 590 * load, 1.98e9 - 2e8 * load, 2.619e9,
            40 + heat]


def make_rows(holders, days, value, until_s):
    for step, longest_age in LEVELS.items():
        first = int(until_s - min(longest_age, days * 86400)) // step * step
        starts = range(first, int(until_s) - step + 1, step)
        for start, (card, (holder,)) in itertools.product(starts, enumerate(holders)):
            columns = list(zip(*(value(card, time_s) for time_s in {start, start + step - 1})))
            means = [None if None in each else sum(each) / len(each) for each in columns]
            extremes = [None if step == 1 or None in each else pick(each)
                        for each in columns for pick in (min, max)]
            yield [step, start, holder, step, *means, *extremes]


def fill_readings(history, days=7, value=None, until_s=None):
    """Fills in the past of each GPU that a history knows. `value` takes a card's number and a time,
    and gives a value or None for each column of /sensors/history after the first."""
    with contextlib.closing(sqlite3.connect(history, timeout=30)) as database:
        holders = database.execute("SELECT holder FROM cards WHERE is_gpu ORDER BY device")
        rows = make_rows(holders.fetchall(), days, value or working_days, until_s or time.time())
        database.executemany(f"INSERT OR REPLACE INTO readings VALUES ({'?, ' * 24}?)", rows)
        database.commit()
