"""Times the page's first view with 1, 8 and 80 fake cards, and takes screenshots of every view.

Usage: page.py DIRECTORY [COUNT...]
"""
import os
import signal
import statistics
import sys
import threading
import time

from rig import Rig

from browser import Chromium
from showcase import DEFECTIVE, Showcase

# The page is drawn once the cards are in the document and have had a frame.
STOPWATCH = """(function look() {
  requestAnimationFrame(document.querySelector('.card')
    ? () => { window.drawnMs = performance.now(); } : look);
})()"""
BYTES = """return performance.getEntries().filter((entry) => entry.startTime < window.drawnMs)
  .reduce((sum, entry) => sum + (entry.transferSize || 0), 0)"""
SCREENS = {"laptop": (1280, 800), "phone": (375, 1600)}


def time_page(browser, daemon, count):
    times = []
    for _ in range(7):
        browser.driver.get("about:blank")
        browser.driver.execute_cdp_cmd("Network.clearBrowserCache", {})
        browser.driver.get(f"http://{daemon.host}:{daemon.port}/")
        time.sleep(1)
        times.append(browser.run("return window.drawnMs"))
    print(f"{count} cards: drawn after {statistics.median(times):.0f} ms (first {times[0]:.0f}, "
          f"slowest {max(times):.0f}), {browser.run(BYTES) / 1e3:.0f} kB transferred", flush=True)


def time_silence(browser, daemon):
    browser.open(daemon)
    daemon.process.send_signal(signal.SIGSTOP)
    stopped = time.monotonic()
    try:
        browser.find("#offline")
        print(f"a stopped daemon was marked after {time.monotonic() - stopped:.1f} s", flush=True)
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def photograph(browser, daemon, stem):
    browser.driver.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
    devices = daemon.get("/devices")["devices"]
    card = devices[min(DEFECTIVE, len(devices) - 1)]["id"]
    job = daemon.get("/jobs?limit=1")["jobs"][0]["id"]
    views = {"node": "", "card": f"#/card/{card}?span=604800", "form": "#/jobs",
             "job": f"#/jobs/{job}"}
    for view, address in views.items():
        browser.open(daemon, address)
        for theme in ("light", "dark"):
            browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
                "features": [{"name": "prefers-color-scheme", "value": theme}]})
            for screen, size in SCREENS.items():
                browser.resize(*size)
                time.sleep(1)
                browser.driver.save_screenshot(f"{stem}-{view}-{theme}-{screen}.png")
                assert browser.run("return document.documentElement.scrollWidth <= innerWidth")
    assert not (errors := browser.errors()), errors


def keep_moving(cards, done):
    while not done.wait(0.5):
        cards.move()


def main():
    os.makedirs(sys.argv[1], exist_ok=True)
    browser = Chromium()
    browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": STOPWATCH})
    for count in map(int, sys.argv[2:] or (1, 8, 80)):
        with Rig() as rig:
            cards = Showcase(rig, count)
            daemon = rig.serve("sensors.processes=on")
            cards.stage(daemon)
            browser.resize(*SCREENS["laptop"])
            time_page(browser, daemon, count)
            done = threading.Event()
            mover = threading.Thread(target=keep_moving, args=(cards, done))
            mover.start()
            rig.addCleanup(mover.join)
            rig.addCleanup(done.set)
            photograph(browser, daemon, f"{sys.argv[1]}/{count}")
            time_silence(browser, daemon)


if __name__ == "__main__":
    main()
