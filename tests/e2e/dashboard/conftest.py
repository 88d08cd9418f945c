import pytest

from tests.e2e.browser import Tab, chromium
from tests.e2e.study import Study, example_files, fit_dataset


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def fitted(browser, embedded_server):
    api, (events, groups) = embedded_server.new_user(), example_files()
    tab = Tab(browser, embedded_server.url).sign_in(api.token)
    tab.page.get_by_label("Choose a file").set_input_files(events)
    tab.page.get_by_label("File of attributes").set_input_files(groups)
    tab.press("Attach")
    form = tab.card("New fit")
    form.get_by_label("Blocks").select_option(label="Attribute: group")
    form.get_by_label("Training share").fill("0.75")
    return Study(tab, api, fit_dataset(tab))


@pytest.fixture
def study(fitted):
    yield fitted
    assert fitted.tab.take_faults() == []


@pytest.fixture
def tab(browser, embedded_server):
    tab = Tab(browser, embedded_server.url)
    yield tab
    tab.page.close()
    assert tab.faults == []
