"""The installed Firefox on the dashboard, by Marionette. Playwright needs a build of its own."""

from contextlib import contextmanager

from marionette_driver import By
from marionette_driver.marionette import Marionette

from tests.e2e.browser import ENDED, PATIENCE_MS, find_browser
from tests.lab_services import free_port, wait_until

_RECORD_FAULTS = """
    window.faults = [];
    addEventListener("error", ({message}) => faults.push(message));
    addEventListener("unhandledrejection", ({reason}) => faults.push(String(reason)));
    addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));
"""


@contextmanager
def firefox(folder):
    (downloads := folder / "downloads").mkdir()
    preferences = {
        "browser.download.dir": str(downloads),
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,
        "browser.download.viewableInternally.enabledTypes": "",
        "network.dns.disabled": True,  # so that it reaches nothing but the server's address
    }
    driver = Marionette(
        app="fxdesktop",
        bin=find_browser("firefox-esr", "firefox"),
        port=free_port(),
        headless=True,
        prefs=preferences,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        driver.start_session()
        driver.timeout.implicit = PATIENCE_MS / 1000
        yield Window(driver, downloads)
    finally:
        driver.cleanup()


class Window:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def run(self, script, *arguments):
        return self.driver.execute_script(script, arguments, sandbox=None)

    def find(self, selector):
        """Once it is there, and nothing loads or runs."""
        return self.driver.find_element(By.CSS_SELECTOR, f"{ENDED} {selector}")

    def has(self, selector):
        return self.run("return !!document.querySelector(arguments[0])", selector)

    def sign_in(self, url, token):
        self.driver.navigate(f"{url}/#token={token}")
        self.run(_RECORD_FAULTS)

    def open(self, path):
        script = """history.pushState(null, "", arguments[0]);
            dispatchEvent(new HashChangeEvent("hashchange"));"""
        self.run(script, f"#/{path}")
        self.find("main")

    def press(self, name):
        self.driver.find_element(By.XPATH, f"//button[. = '{name}']").click()

    def download(self, selector):
        before = set(self.downloads.iterdir())
        self.find(selector).click()

        def saved():
            new = set(self.downloads.iterdir()) - before
            return len(new) == 1 and (file := new.pop()).suffix != ".part" and file.read_bytes()

        return wait_until(saved, "the download")

    def faults(self):
        shown = "[...document.querySelectorAll('.problem')].map((e) => e.textContent)"
        return self.run(f"return [...window.faults, ...{shown}]")

    @property
    def path(self):
        return self.driver.get_url().partition("#/")[2]
