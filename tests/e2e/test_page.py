"""The page's views of the node and of a card, in Chromium."""
import signal
import time

from selenium.webdriver.common.actions import interaction
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.keys import Keys

from browser import BrowserTest
from fake_opencl import GPU, device, driver, one_gpu, paced_gpus
from fake_sensors import MIB, sound_card, xid_line
from machine import ROOT, eventually
from proxy import Proxy
from stored_readings import fill_readings

MARKUP = "<img src=x onerror=alert(1)>"
SECOND = "pci-0000-02-00-0"
NO_ANSWER = "The daemon is not answering"
NEEDS_RESET = {"RemappedRows": [1, 0, 1, 0]}
IS_DRAWN = """(at) => { const chart = document.querySelectorAll('time-chart')[at];
  return chart && chart.graph && chart.plot.points.length > 1 && chart; }"""
TEMPERATURE = 2


def in_use(pid):
    return {"ComputeRunningProcesses_v3": [[pid, MIB]]}


def row(card):
    return f".card[data-key={card}]"


class Node(BrowserTest):
    def test_eight_cards_fit_a_screen_with_the_unwell_one_first(self):
        self.add_job_process(40, 77)
        self.add_nvml(sound_card(1, Name=MARKUP, **in_use(40)), *map(sound_card, range(2, 9)))
        daemon, browser = self.watch_tenants(), self.browser
        self.tenants(daemon, "77")
        self.log_kernel(xid_line(7, 79))
        browser.open(daemon)
        browser.find("#subject", "8 cards: 1 faulty, 7 healthy")
        browser.find("#attention .unwell", "pci-0000-07-00-0")
        browser.find("#attention summary", "Reboot the machine")
        browser.find("#events .event", "Xid 79")
        browser.find(f"{row(GPU)} .users", "job 77")
        self.assertEqual(browser.texts(".card th a")[:2], ["pci-0000-07-00-0", GPU])
        self.assertEqual(browser.texts(f"{row(GPU)} th small"), [MARKUP])
        self.assertEqual(browser.texts(f"{row(GPU)} .gauge"), ["0%", "0 MiB", "41 °C", "72 W"])
        self.assertLess(browser.run("return cards.getBoundingClientRect().bottom"), 800)
        self.assertEqual(browser.all("img"), [])

        browser.tab_to("#attention a").send_keys(Keys.ENTER)
        browser.find("#subject:focus", "pci-0000-07-00-0")
        browser.driver.refresh()
        browser.find("#summary .hint", "Restart the machine")
        browser.tab_to("#summary a", "Report").send_keys(Keys.ENTER)
        eventually(lambda: "/report/" in browser.driver.current_url)
        browser.find("body", "S7")
        browser.driver.back()
        browser.driver.back()
        browser.find("#subject", "8 cards")

        browser.resize(340, 700)
        for address in ("#/", "#/?search=JOB+77", f"#/card/{GPU.upper()}", "#/jobs"):
            browser.open(daemon, address)
            browser.wait("() => document.documentElement.scrollWidth <= innerWidth")
            if "search" in address:
                browser.find("#cards [role=status]", "1 of 8")
        daemon.request("POST", "/sensors/pause", {"seconds": 600})
        browser.find("#paused", "No card is watched")

    def test_the_title_follows_in_a_hidden_tab_and_a_stopped_daemon_is_marked(self):
        self.add_nvml(sound_card(1))
        daemon, browser = self.watch(), self.browser
        browser.open(daemon)
        browser.find("#subject", "The card is healthy")
        browser.find("#readings .readout", "41 °C")
        browser.hide()
        try:
            self.log_kernel(xid_line(1, 79))
            eventually(lambda: browser.title().startswith("faulty"))
        finally:
            browser.show()

        self.addCleanup(daemon.process.send_signal, signal.SIGCONT)
        daemon.process.send_signal(signal.SIGSTOP)
        stopped = time.monotonic()
        browser.find("#offline", "This is how things stood")
        self.assertLess(time.monotonic() - stopped, 15)  # before any request has given up
        self.assertEqual(browser.texts("#status"), ["unknown"])
        daemon.process.send_signal(signal.SIGCONT)
        browser.wait_until_gone("#offline")

    def test_a_proxys_error_and_no_daemon_are_said_plainly_until_they_end(self):
        self.add_nvml(sound_card(1))
        daemon, browser = self.watch(), self.browser
        proxy = Proxy(self, daemon)
        browser.open(proxy, "#/jobs")
        proxy.loses = lambda request: True
        browser.find("#offline", NO_ANSWER)
        proxy.loses = lambda request: False
        browser.wait_until_gone("#offline, .trouble")

        browser.open(daemon)
        daemon.stop()
        browser.find("#offline", NO_ANSWER)
        self.serve(listen=f"127.0.0.1:{daemon.port}")
        browser.wait_until_gone("#offline, .trouble")
        browser.find("#status", "healthy")

    def test_a_refused_crashed_or_passed_check_is_told_on_its_own_card(self):
        icd = self.add_driver(paced_gpus(2))
        self.add_nvml(sound_card(1, **in_use(40)), sound_card(2))
        daemon, browser = self.watch(), self.browser
        browser.open(daemon)
        browser.actions().double_click(browser.find(f"{row(GPU)} .check")).perform()
        browser.find(f"{row(GPU)} .outcome", "The check was refused")
        self.assertEqual(browser.texts(f"{row(SECOND)} .outcome"), [""])
        self.assertEqual(len(daemon.get("/jobs")["jobs"]), 1)

        icd.set(abort="clCreateContext")
        check = browser.tab_to(f"{row(SECOND)} .check")
        browser.press(Keys.SPACE)
        browser.find(f"{row(SECOND)} .outcome", "The check failed (crashed)")
        self.assertEqual(browser.driver.switch_to.active_element, check)
        self.assertEqual(browser.run("return [scrollY, location.hash]"), [0, ""])
        icd.set()
        browser.press(Keys.SPACE)
        browser.find(f"{row(SECOND)} .outcome[data-tone=healthy]", "The check passed")

    def test_properties_follow_an_upgrade_and_each_problem_has_its_own_hint(self):
        icd = self.add_driver(driver(device(bus=1, driver_version="550.1")))
        self.add_nvml(*map(sound_card, (1, 2, 3)))
        daemon, browser = self.watch(), self.browser
        proxy = Proxy(self, daemon)
        proxy.edit = lambda body: body.replace(b"To benchmark it", b"The first's own", 1)
        browser.open(proxy)
        browser.tab_to("#attention summary", "and 1 more").send_keys(Keys.ENTER)
        browser.find("#attention .hint", "The first's own")
        browser.find("#attention .hint", "To benchmark it")

        browser.open(daemon, f"#/card/{GPU}")
        browser.find("#properties summary").send_keys(Keys.ENTER)
        browser.press(Keys.TAB, "CL driver version")
        browser.find("#properties [role=status]", "1 of")
        self.assertEqual(browser.texts("#properties dd"), ["550.1"])
        icd.set(devices=[device(bus=1, driver_version="580.2")])
        self.serve(listen=f"127.0.0.1:{daemon.port}")
        browser.find("#properties dd", "580.2")
        browser.find("#properties input:focus")


class Card(BrowserTest):
    def test_clearing_says_what_went_and_what_holds(self):
        self.add_nvml(sound_card(1, **NEEDS_RESET))
        daemon, browser = self.watch(), self.browser
        self.reading(daemon)
        self.log_kernel(xid_line(1, 74))
        browser.open(daemon, f"#/card/{GPU}")
        browser.find(".notice", "Xid 74")
        held = daemon.health()["devices"][0]["reasons"]
        reasons = {each["code"]: each["message"] for each in held}
        browser.tab_to("#clear-reasons").send_keys(Keys.ENTER)
        browser.press("reseated & tested", Keys.ENTER)
        browser.find(".outcome", f"Dismissed: {reasons['hardware_xid']}. Still held: "
                                 f"{reasons['remap_pending']}. The card has not been tested.")
        self.assertEqual(browser.all(".outcome[data-tone=healthy]"), [])
        browser.find("#events", "reseated & tested")

    def test_a_check_keeps_a_reason_open_and_slow_sensors_leave_no_gaps(self):
        self.add_driver(paced_gpus())
        self.add_nvml(sound_card(1, **NEEDS_RESET))
        daemon, browser = self.serve("sensors.interval=15s"), self.browser
        browser.open(daemon, f"#/card/{GPU}")
        summary = browser.tab_to(".notice summary")
        browser.press(Keys.ENTER)
        browser.wait_until_gone(".notice[open]")
        browser.find(".check").send_keys(Keys.ENTER)
        browser.find(".outcome", "Checking")
        summary.send_keys(Keys.ENTER)
        browser.find(".outcome", "right, but the card is degraded")
        self.assertEqual(browser.driver.switch_to.active_element, summary)
        browser.find(".notice[open] .hint")
        browser.find("#units", "tested 1 of 1")

        plot = browser.wait("""(at) => { const {plot} = document.querySelectorAll('time-chart')[at];
          return plot.points.some((point, at) => (plot.points[at + 1] || {time: plot.span[1]}).time
            - point.time > 11000) && {values: plot.points.flatMap((point) => point.values),
                                      resting: plot.resting}; }""", TEMPERATURE)
        self.assertEqual((set(plot["values"]), plot["resting"]), ({41}, "41 °C"))

    def test_a_week_is_read_by_keyboard_finger_and_mouse(self):
        self.add_nvml(sound_card(1))
        daemon, browser = self.watch(), self.browser
        self.log_kernel(xid_line(1, 13))
        eventually(lambda: daemon.get("/events?kind=xid")["events"])
        now = time.time()

        def reading(_, time_s):
            return [0.5, MIB, 80 if time_s < now - 4 * 86400 else 60, 100, 1e9, 1e9, 50]
        fill_readings(self.history, value=reading)
        browser.open(daemon, f"#/card/{GPU}")
        browser.tab_to("#readings a", "7 days").send_keys(Keys.ENTER)
        browser.find("#readings", "A point is the mean of 15 min")
        chart = browser.wait(IS_DRAWN, TEMPERATURE)
        self.assertIn("xid 13", [mark["text"] for mark in browser.run(
            "return arguments[0].plot.marks", chart)])
        plot = browser.tab_to(".plot[aria-label=Temperature]")
        browser.press(Keys.HOME, Keys.ARROW_RIGHT)
        self.assertRegex(plot.get_attribute("aria-valuetext"), r"^80 °C at \d{4}-")

        finger = ActionBuilder(browser.driver, PointerInput(interaction.POINTER_TOUCH, "finger"))
        finger.pointer_action.move_to(plot, 100, 0).pointer_down().pointer_up()
        finger.perform()
        browser.find(".readout b", "60 °C")
        browser.press(Keys.TAB)
        self.assertEqual(browser.texts(".readout small")[TEMPERATURE], "")

        browser.actions().move_to_element_with_offset(plot, -120, 0).click_and_hold() \
            .move_by_offset(40, 0).release().perform()
        browser.wait("() => location.hash.includes('from=')")
        browser.driver.refresh()
        chart = browser.wait(IS_DRAWN, TEMPERATURE)
        self.assertEqual({point["values"][0] for point in browser.run(
            "return arguments[0].plot.points", chart)}, {80})
        browser.find("#events", "There are none")

        browser.tab_to("#times summary").send_keys(Keys.ENTER)
        start = int(now) // 60 * 60 - 2 * 86400
        for field, time_s in zip(browser.all("#times input"), (start + 3600, start)):
            browser.run("arguments[0].value = arguments[1]", field,
                        time.strftime("%Y-%m-%dT%H:%M", time.localtime(time_s)))
        browser.find("#times button").send_keys(Keys.ENTER)
        browser.wait("(end) => location.hash.endsWith(end)", f"?from={start}&to={start + 3600}")

    def test_a_defect_is_picked_out_and_a_later_pass_does_not_hide_it(self):
        self.add_driver(driver(device("cpu", compute_units=8)))
        defect = self.dir / "defect"
        defect.write_text("fp32_add 4 7 3 flip 1 8")
        self.env.update(LD_PRELOAD=str(ROOT / "build/fakes/inject_source.so"), DEFECT=str(defect))
        daemon, browser = self.serve(), self.browser
        result = daemon.bench("screen", seed=1, turns=16)
        daemon.finish(daemon.get("/jobs")["jobs"][0]["id"])
        defect.write_text("none 0 0 0 flip 1 8")
        self.assertStatus(daemon.bench("screen", seed=1, turns=16), "ok")
        browser.open(daemon, f"#/card/{result['device']}")
        browser.find("#units .finding", "Unit 4, lane 7: fp32_add gave")
        browser.find("#units", "does not clear the card")
        self.assertEqual(browser.texts(".units i"), ["", "", "", "", "4", "", "", ""])
        self.assertEqual(browser.texts(".units [data-tone=faulty]"), ["4"])


class Storage(BrowserTest):
    def test_the_page_works_with_storage_blocked(self):
        self.add_driver(one_gpu())
        command = self.browser.driver.execute_cdp_cmd
        block = command("Page.addScriptToEvaluateOnNewDocument", {"source": """
            for (const name of ['localStorage', 'sessionStorage'])
              Object.defineProperty(window, name,
                {get() { throw new DOMException('Access is denied', 'SecurityError'); }});"""})
        self.addCleanup(command, "Page.removeScriptToEvaluateOnNewDocument", block)
        self.browser.open(self.serve())
        self.browser.find(row(GPU))
        self.browser.find("#theme", "Dark").click()
        self.browser.find(":root[data-theme=dark] #theme:focus", "Light")
