"""Chromium on the dashboard, with every console error and every request on record."""

import os
import re
import shutil
from contextlib import contextmanager
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect, sync_playwright

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
_FAR_ZONE = "Pacific/Auckland"
PATIENCE_MS = 120_000
SETTLED = "body:not(:has([aria-busy=true]))"
ENDED = "body:not(:has([aria-busy=true], [aria-label=Progress]))"

expect.set_options(timeout=PATIENCE_MS / 4)


def find_browser(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        if os.environ.get("CI"):
            pytest.fail(f"CI needs {names[0]} on PATH")
        pytest.skip(f"{names[0]} is not on PATH")
    return path


@contextmanager
def chromium():
    path = find_browser("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield browser
        browser.close()


class Tab:
    """One person's browser tab. Its zone is far from UTC, which must move no date in a chart."""

    def __init__(self, browser, url, beside=None):
        self.url, self.faults, self.questions, self.agrees = url, [], [], True
        context = beside.page.context if beside else browser.new_context(timezone_id=_FAR_ZONE)
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        self.page.on(
            "pageerror", lambda error: self.faults.append(f"{error.name}: {error}\n{error.stack}")
        )
        self.page.on("request", self._note_other_hosts)
        self.page.on("dialog", self._answer)

    def _answer(self, dialog):
        self.questions.append(dialog.message)
        dialog.accept() if self.agrees else dialog.dismiss()

    def _note_other_hosts(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.url}/", "data:")):
            self.faults.append(f"request to {request.url}")

    def take_faults(self):
        faults, self.faults = self.faults, []
        return faults

    def take_refusals(self):
        """The statuses of the requests that the server refused, which the console lists too."""
        return [int(re.search(r"status of (\d+)|$", fault)[1]) for fault in self.take_faults()]

    def declining(self, act):
        """The question that `act` raises, answered with no."""
        self.agrees, self.questions = False, []
        act()
        self.settle().agrees = True
        [question] = self.questions
        return question

    def sign_in(self, token):
        self.page.goto(f"{self.url}/#token={token}")
        # A page whose modules do not load never settles.
        assert not [fault for fault in self.faults if fault.startswith("SyntaxError")]
        # In a page that is already loaded, the visit begins only with the event `hashchange`.
        self.page.wait_for_url(lambda url: "#token=" not in url)
        return self.settle()

    def settle(self):
        """Wait until nothing loads or is drawn."""
        self.page.wait_for_selector(SETTLED)
        return self

    def open(self, path):
        script = """(hash) => {
            history.pushState(null, "", hash);
            dispatchEvent(new HashChangeEvent("hashchange"));
        }"""
        self.page.evaluate(script, f"#/{path}")
        return self.settle()

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()
        return self.settle()

    def await_result(self):
        """Wait until the job or the reading in view has ended."""
        self.page.wait_for_selector(ENDED)
        return self

    def drop(self, *files):
        script = """(files) => {
            const transfer = new DataTransfer();
            for (const [name, text] of files) transfer.items.add(new File([text], name));
            return transfer;
        }"""
        texts = [[file["name"], file["buffer"].decode()] for file in files]
        dragged = self.page.evaluate_handle(script, texts)
        self.card("Upload").dispatch_event("drop", {"dataTransfer": dragged})
        return self.settle()

    def part(self, name):
        """A view of the dataset in the address, once that has been read."""
        self.page.wait_for_selector(".tabs")
        return self.open(f"datasets/{self.resource['id']}/{name}")

    def question(self, analysis):
        """The card of the dataset's question that offers this analysis, with it chosen."""
        card = self.part("questions").page.locator(".question")
        if (choice := card.get_by_role("radiogroup").get_by_text(analysis, exact=True)).count():
            choice.click()
            self.settle()
        return card.filter(has=self.page.locator(f"[data-analysis='{analysis}']"))

    def settings(self, analysis):
        (card := self.question(analysis)).get_by_text("Settings", exact=True).click()
        self.settle()
        return card.locator("form")

    def run(self, action):
        """Start an analysis from the dataset's page, and open its full result."""
        button = self.page.get_by_role("button", name=action, exact=True)
        card = self.card(self.page.locator(".question", has=button).get_attribute("aria-label"))
        self.press(action).await_result()
        link = card.get_by_role("link", name="Open the full result")
        return self.open(link.get_attribute("href").removeprefix("#/"))

    def attach(self, file):
        self.part("data").page.get_by_label("File of attributes").set_input_files(file)
        return self.press("Attach").await_result()

    def unfold(self, title):
        """The part of the page that folds away under this title, opened."""
        part = self.page.locator("summary", has_text=title).locator("visible=true").locator("..")
        if part.get_attribute("open") is None:
            part.locator("> summary").click()
        return part

    def figure(self, name):
        return self.page.locator(f".figures dt:text-is('{name}') + dd").inner_text()

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def traces(self, title, number=0):
        """What plotly holds for a chart, by the traces' names."""
        data = self.card(title).locator(".plot").nth(number).evaluate("(plot) => plot.data")
        return {trace.get("name", k): trace for k, trace in enumerate(data)}

    def cells(self, title):
        rows = self.card(title).locator("tbody tr")
        return rows.evaluate_all(
            "(rows) => rows.map((row) => [...row.cells].map((c) => c.innerText))"
        )

    def saved_by(self, act):
        """The name and content of the file that `act` downloads."""
        with self.page.expect_download() as started:
            act()
        self.page.wait_for_timeout(150)  # Chromium drops any eleventh download within a second
        return started.value.suggested_filename, started.value.path().read_bytes()

    def download(self, button):
        return self.saved_by(button.click)[1]

    @property
    def resource(self):
        """The dataset or job in the address, or the job whose result a fit's view shows."""
        path, _, query = self.page.evaluate("location.hash").partition("?")
        return {"id": parse_qs(query).get("run", path.split("/")[2:])[0]}
