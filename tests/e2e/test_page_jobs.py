"""The page's view of jobs, in Chromium."""
import csv
import io
import json

from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from browser import BrowserTest
from fake_opencl import GPU, device, driver, paced_gpus
from fake_sensors import sound_card
from proxy import Proxy

MARKUP, FORMULA = "<img src=x onerror=alert(1)>", "=1+1"
TOKEN = "s3cret-Token-0123456789"
SECOND = "pci-0000-02-00-0"
# Each drawing sets the title. With an entry unfolded, the page is still to come to rest.
COUNT_DRAWINGS = """let count = 0;
  new MutationObserver((changes) => { count += changes.length; })
    .observe(document.querySelector('title'), {childList: true});
  setTimeout(() => arguments[0](count), 700);"""
SMALL_CPU = driver(device("cpu", compute_units=1))


class Jobs(BrowserTest):
    def fill(self, workload, **params):
        Select(self.browser.find("#workload")).select_by_value(workload)
        for name, value in params.items():
            field = self.browser.find(f"#param-{name}")
            field.send_keys(Keys.CONTROL, "a")
            field.send_keys(str(value) or Keys.DELETE)

    def start(self, workload, **params):
        self.fill(workload, **params)
        self.browser.find("#start").send_keys(Keys.ENTER)

    def test_what_is_typed_is_run_as_meant_or_refused_and_kept(self):
        self.add_driver(SMALL_CPU)
        daemon, browser = self.serve(), self.browser
        browser.open(daemon, "#/jobs")
        for name, text in [("m", "1O24"), ("alpha", "0,5")]:
            self.start("gemm", **{"m": "", name: text})
            browser.find("#refusal", f"not '{text}'")
            field = browser.find(f"#param-{name}[aria-invalid]:focus")
            self.assertEqual(field.get_property("value"), text)
        browser.find("#form label small", "A whole number from 1 to")
        self.fill("gemm", m=64)
        browser.actions().scroll_from_origin(
            ScrollOrigin.from_element(browser.find("#param-m")), 0, 120).perform()
        self.assertEqual(browser.find("#param-m").get_property("value"), "64")
        self.assertEqual(daemon.get("/jobs")["jobs"], [])

    def test_a_long_burn_shows_its_progress_time_left_and_figure(self):
        self.add_driver(SMALL_CPU)
        daemon, browser = self.serve(), self.browser
        browser.open(daemon, "#/jobs")
        self.start("burn", seconds="8h", n=64)
        browser.find("#running", "FLOP/s in ")
        self.assertRegex(browser.texts("#running .progress")[0], "^0%, about (8 h|7 h 5. min) left")
        self.assertEqual(daemon.get("/jobs")["jobs"][0]["params"]["seconds"], 8 * 3600)
        browser.tab_to("#cancel").send_keys(Keys.SPACE)
        browser.find("#job .pill", "cancelled")

    def test_a_double_click_or_a_retry_starts_one_job(self):
        self.add_driver(SMALL_CPU)
        daemon, browser = self.serve(), self.browser
        proxy = Proxy(self, daemon)
        browser.open(proxy, "#/jobs")
        self.fill("pi", n=1000, seconds=0)
        browser.actions().double_click(browser.find("#start")).perform()
        browser.find("#job .pill", "done")
        browser.find("#job .particulars", "pi3.14")
        browser.find("#job .particulars", "n1000")
        browser.find("#jobs .figure", "items/s")
        self.assertEqual(browser.texts("#jobs a"), ["pi n=1000 seconds=0"])
        self.assertLess(browser.driver.execute_async_script(COUNT_DRAWINGS), 10)

        browser.driver.back()
        proxy.loses = lambda request: request.startswith("POST")
        self.start("pi", n=2000)
        browser.find("#refusal", "It is safe to try again")
        proxy.loses = lambda request: False
        browser.find("#start").click()
        browser.find("#subject", "n=2000")
        self.assertEqual([job["params"]["n"] for job in daemon.get("/jobs")["jobs"]], [2000, 1000])

    def test_an_old_job_stays_through_a_failed_poll_and_a_new_job(self):
        self.add_driver(driver(device(bus=1, name=MARKUP), device(bus=2, name=FORMULA)))
        daemon, browser = self.serve(), self.browser
        old = daemon.finish(daemon.submit("pi", "all", n=1000, seconds=0))
        proxy = Proxy(self, daemon)
        browser.open(proxy, "#/jobs")
        browser.tab_to("#jobs a").send_keys(Keys.ENTER)
        browser.find("#subject:focus", "pi n=1000")
        proxy.loses = lambda request: request.startswith("GET /jobs")
        browser.find("#list .trouble", "not answering")
        daemon.bench("pi", n=2000)
        proxy.loses = lambda request: False
        browser.find("#jobs a", "n=2000")
        browser.find("#jobs [aria-current]", "n=1000")
        self.assertEqual(json.loads(browser.download("json")), old)
        rows = csv.DictReader(io.StringIO(browser.download("csv")))
        self.assertEqual([(row["job"], row["name"], float(row["value"])) for row in rows],
                         [(old["id"], name, result["value"])
                          for name, result in zip((MARKUP, "'" + FORMULA), old["results"])])
        self.assertEqual(browser.all("img"), [])

    def test_slow_is_the_daemons_word_and_cards_share_a_scale(self):
        icd = self.add_driver(paced_gpus(3))
        self.add_nvml(*map(sound_card, (1, 2, 3)))
        daemon, browser = self.watch(), self.browser
        for slowness in ([1, 1, 1], [1, 1, 1], [1, 1, 1], [1, 2, 1.13]):
            icd.set(slowness=slowness)
            job = daemon.finish(daemon.submit("fp32", "gpus"))
        sound, slow, noisy = job["results"]
        self.assertLess(noisy["value"], 0.9 * noisy["baseline"])
        self.assertEqual([each["slow"] for each in job["results"]], [False, True, False])
        browser.open(daemon, f"#/jobs/{job['id']}")
        browser.find("#jobs .flag", "1 slow")
        self.assertEqual(browser.texts(".result:has(.flag) .title"), [SECOND])
        widths = [bar.size["width"] for bar in browser.all(".result .figure")]
        self.assertAlmostEqual(widths[0] / widths[1], slow["value"] / sound["value"], delta=0.02)
        browser.find("#trend .readout", "4 runs")
        self.assertEqual(len(browser.texts("#trend .legend span")), 3)

        Select(browser.find("#filter-device")).select_by_value(GPU)
        browser.find("#jobs [aria-current] .figure:not(:has(.flag))", "GFLOP/s")
        Select(browser.find("#filter-workload")).select_by_value("pi")
        browser.find("#list", "There are none")

    def test_a_job_that_was_picked_as_running_is_seen_to_end(self):
        self.add_driver(SMALL_CPU)
        daemon, browser = self.serve(), self.browser
        browser.open(daemon, "#/jobs")
        Select(browser.find("#filter-state")).select_by_value("running")
        self.start("pi", n=1000, seconds=2)
        browser.find("#job .pill", "done")
        browser.find("#list", "There are none")
        self.assertEqual(browser.find("#filter-state").get_property("value"), "running")
        browser.find("#job time-chart canvas")

    def test_a_trend_has_its_own_runs_that_job_and_the_failures(self):
        icd = self.add_driver(driver(device(bus=1)))
        self.add_nvml(sound_card(1))
        daemon, browser = self.watch(), self.browser
        old = daemon.finish(daemon.submit("pi", n=1000, seconds=0))
        daemon.bench("pi", n=1000)
        icd.set(abort="clEnqueueNDRangeKernel")
        self.assertStatus(daemon.bench("pi", n=1000), "crashed")
        daemon.request("POST", "/sensors/pause", {"seconds": 600})
        for _ in range(200):
            daemon.request("DELETE", f"/jobs/{daemon.submit('pi', n=2000)}")

        browser.open(daemon, f"#/jobs/{old['id']}")
        browser.find("#trend .readout", "3 runs")
        browser.find("#trend .finding", "crashed")
        figure, = browser.texts(".result summary > b")
        browser.find("#trend .readout b", f"This job: {figure}")
        browser.run("arguments[0].scrollIntoView()", browser.find("#trend"))
        browser.find("#trend canvas")
        browser.tab_to("#trend .plot").send_keys(Keys.HOME)
        browser.find("#trend .readout small", "this job")
        browser.press(Keys.END)
        browser.find("#trend .readout", "no figure")
        browser.find("#trend .readout small", "crashed")

        browser.tab_to("#list .choices a", "Older").send_keys(Keys.ENTER)
        browser.find("#list .choices a:not([aria-disabled])", "Newest")
        browser.find("#list a:focus", "Older")

        crash, = daemon.get("/jobs?state=failed&limit=1")["jobs"]
        for _ in range(101):
            daemon.request("DELETE", f"/jobs/{daemon.submit('pi', n=1000, seconds=0)}")
        browser.open(daemon, f"#/jobs/{crash['id']}")
        browser.find("#trend .readout", "3 runs This job: no figure")

    def test_the_token_is_asked_for_once(self):
        self.add_driver(SMALL_CPU)
        (self.dir / "token").write_text(TOKEN)
        daemon, browser = self.serve(f"http.token_file={self.dir}/token"), self.browser
        browser.open(daemon, "#/jobs")
        self.start("relu", shape="1x2x")
        browser.find("#token input").send_keys("not-the-token", Keys.ENTER)
        browser.find("#token-text", "not the token")
        browser.find("#token input").send_keys(f" {TOKEN} ", Keys.ENTER)
        browser.find("#refusal", "params.shape must be")
        browser.driver.refresh()
        self.start("pi", n=1000, seconds=0)
        browser.find("#job .pill", "done")
