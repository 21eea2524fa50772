"""A browser on the daemon's page. The tests share one, since starting it is most of their cost."""
import atexit
import functools
import os
import shutil
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common import utils
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from fake_tenants import TenantTest
from machine import ROOT, eventually

# No name resolves and no other address is reached, whatever the browser's own services try.
ENVIRONMENT = {**os.environ, "LD_PRELOAD": str(ROOT / "build/fakes/loopback_only.so")}
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe"]
PATIENCE_S = 60
WAIT = """const [values, seconds, done] = arguments, end = Date.now() + 1000 * seconds;
  (function look() {
    const value = CONDITION(...values);
    if (value || Date.now() > end) done(value); else setTimeout(look, 30);
  })()"""


class Loopback:
    """A driver by its address: a minimal system has no /etc/hosts, and so no name `localhost`."""

    @property
    def service_url(self):
        return f"http://127.0.0.1:{self.port}"

    def is_connectable(self):
        return utils.is_connectable(self.port, "127.0.0.1")


class Browser:
    def __init__(self):
        self.downloads = Path(tempfile.mkdtemp(prefix="clvitals-downloads-"))
        atexit.register(shutil.rmtree, self.downloads)
        self.driver = self.start()
        atexit.register(self.driver.quit)
        self.driver.set_script_timeout(2 * PATIENCE_S)
        self.run = self.driver.execute_script

    def open(self, server, address=""):
        self.driver.get(f"http://{server.host}:{server.port}/{address}")
        self.find("#subject")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map((each) => each.textContent.trim())", selector)

    def wait(self, condition, *values):
        """Waits until a function in JavaScript gives something true, and returns that."""
        value = self.driver.execute_async_script(
            WAIT.replace("CONDITION", f"({condition})"), values, PATIENCE_S)
        assert value, (condition, values, self.run("return document.body.innerText"))
        return value

    def find(self, selector, text=""):
        """Waits for a visible element that has the text."""
        return self.wait("(selector, text) => [...document.querySelectorAll(selector)].find("
                         "(each) => each.checkVisibility() && each.textContent.includes(text))",
                         selector, text)

    def wait_until_gone(self, selector):
        self.wait("(selector) => !document.querySelector(selector)", selector)

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def tab_to(self, selector, text=""):
        """Presses Tab until the element has the focus."""
        element = self.find(selector, text)
        for _ in range(100):
            if self.driver.switch_to.active_element == element:
                return element
            is_ahead = self.run("return document.activeElement.compareDocumentPosition("
                                "arguments[0]) & Node.DOCUMENT_POSITION_FOLLOWING", element)
            if is_ahead:
                self.press(Keys.TAB)
            else:
                self.actions().key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
        raise AssertionError(f"Tab does not reach {selector}")

    def download(self, kind):
        self.find(f"#{kind}").click()
        path, = eventually(lambda: [path for path in self.downloads.glob(f"*.{kind}")
                                    if path.stat().st_size])
        text = path.read_text()
        path.unlink()
        return text


class Chromium(Browser):
    def start(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.ignore_local_proxy_environment_variables()
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.add_experimental_option("prefs",
                                        {"download.default_directory": str(self.downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = type("ChromeDriver", (Loopback, Service), {})(
            shutil.which("chromedriver"), env=ENVIRONMENT)
        return webdriver.Chrome(service=service, options=options)

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def hide(self):
        self.driver.minimize_window()
        self.wait("() => document.hidden")

    def show(self):
        self.driver.set_window_size(1280, 900)

    def title(self):
        return self.driver.title

    def errors(self):
        """Since the last call. A request that failed is the page's to show, and is not one."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] in ("SEVERE", "WARNING") and entry["source"] != "network"]


@functools.cache
def shared(kind):
    return kind()


class BrowserTest(TenantTest):
    """A script's error, or a breach of the page's security policy, fails the test."""

    uses_browser = Chromium

    def setUp(self):
        super().setUp()
        self.browser = shared(self.uses_browser)
        self.browser.resize(1280, 800)

    def tearDown(self):
        self.browser.driver.get("about:blank")
        self.assertEqual(self.browser.errors(), [])
