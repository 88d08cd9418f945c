import pytest

from tests.e2e.browser import Tab, chromium
from tests.e2e.study import Study, example_files, fit_dataset

pytest.register_assert_rewrite("tests.e2e.drawn")


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def fitted(browser, embedded_server):
    api, (events, groups) = embedded_server.new_user(), example_files()
    tab = Tab(browser, embedded_server.url).sign_in(api.token)
    tab.page.get_by_label("Choose a file").set_input_files(events)
    tab.attach(groups)
    form = tab.settings("Fit")
    form.get_by_label("Blocks").select_option(label="Attribute: group")
    form.get_by_label("Training share").fill("0.75")
    return Study(tab, api, fit_dataset(tab))


@pytest.fixture
def study(fitted):
    yield fitted
    assert fitted.tab.take_faults() == []


@pytest.fixture(scope="package")
def spare_tab(browser, embedded_server):
    return Tab(browser, embedded_server.url)


@pytest.fixture
def tab(spare_tab):
    """A tab to sign in with. Tests take turns with it, since loading the page takes a second."""
    spare_tab.agrees = True
    yield spare_tab
    spare_tab.open("method")  # a view that polls nothing
    assert spare_tab.take_faults() == []


@pytest.fixture
def user(tab, embedded_server):
    """A new user, who is signed in on `tab`."""
    api = embedded_server.new_user()
    tab.sign_in(api.token)
    return api
