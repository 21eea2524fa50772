"""Runs the page's tests in Firefox. Needs firefox-esr and geckodriver on the PATH.

Usage: firefox.py [WORD...]
"""
import os
import shutil
import sys

import rig  # noqa: F401

from selenium import webdriver
from selenium.webdriver.firefox.service import Service

import run
from browser import ENVIRONMENT, Browser, BrowserTest, Loopback

# No name resolves, so the browser's own services reach nothing.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5,
               "network.captive-portal-service.enabled": False,
               "network.connectivity-service.enabled": False,
               "browser.download.folderList": 2, "browser.download.alwaysOpenPanel": False}


class Firefox(Browser):
    def start(self):
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        options.ignore_local_proxy_environment_variables()
        options.add_argument("-headless")
        for name, value in {**PREFERENCES, "browser.download.dir": str(self.downloads)}.items():
            options.set_preference(name, value)
        service = type("GeckoDriver", (Loopback, Service), {})(
            shutil.which("geckodriver"), log_path=os.devnull, env=ENVIRONMENT)
        return webdriver.Firefox(service=service, options=options)

    def resize(self, width, height):
        frame = self.run("return outerHeight - innerHeight")
        self.driver.set_window_size(width, height + frame)

    def hide(self):
        """Puts another tab in front. The driver stays with the hidden one."""
        self.tab = self.driver.current_window_handle
        self.run("window.front = window.open('about:blank')")
        self.wait("() => document.hidden")

    def show(self):
        self.run("window.front.close()")
        self.driver.switch_to.window(self.tab)

    def title(self):
        assert self.run("return document.hidden")
        return self.driver.title

    def errors(self):
        """Its driver does not hand the console over."""
        return []


if __name__ == "__main__":
    BrowserTest.uses_browser = Firefox
    # Blocking the storage takes a command that only Chromium has.
    sys.argv[1:] = sys.argv[1:] or ["test_page.Node", "test_page.Card", "test_page_jobs"]
    sys.exit(run.main())
