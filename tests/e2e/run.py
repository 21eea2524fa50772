"""Runs the end-to-end tests, or those whose names contain one of the arguments.

The daemon under test is the sanitized build, unless CLVITALS names another binary.
"""
import concurrent.futures
import os
import sys
import time
import unittest


def flatten(suite):
    for item in suite:
        yield from flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def run(test):
    result = unittest.TestResult()
    start = time.monotonic()
    test.run(result)
    faults = [text for _, text in result.failures + result.errors + result.skipped]
    print(f"{'FAIL' if faults else 'ok  '} {test.id()} ({time.monotonic() - start:.1f} s)",
          *faults, sep="\n", flush=True)
    return not faults


def run_in_turn(tests):
    return [run(test) for test in tests]


def main():
    found = unittest.defaultTestLoader.discover(os.path.dirname(os.path.abspath(__file__)))
    tests = [test for test in flatten(found)
             if not sys.argv[1:] or any(word in test.id() for word in sys.argv[1:])]
    # Those that share the browser take turns. They start first, as they take longest together, and
    # then come those that compile the most, so that no core is left waiting for them at the end.
    tests.sort(key=lambda test: ("gpu_kernels" not in test.id(), "test_workloads" not in test.id()))
    lanes = [[test for test in tests if hasattr(test, "uses_browser")],
             *([test] for test in tests if not hasattr(test, "uses_browser"))]
    # Each test has a daemon of its own, and many of them mostly wait.
    with concurrent.futures.ThreadPoolExecutor(min(os.cpu_count() + 3, 8)) as pool:
        outcomes = [outcome for lane in pool.map(run_in_turn, lanes) for outcome in lane]
    print(f"{sum(outcomes)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
