"""Sharing, unsharing and deleting."""

from tests.e2e.study import IMAGE


def test_sharing_and_deleting(tab, embedded_server):
    owner, colleague = embedded_server.new_user(), embedded_server.new_user()
    path = f"datasets/{owner.upload(name=IMAGE)['id']}"
    tab.sign_in(owner.token).open(path).page.get_by_label("Named users").fill(
        colleague.user["name"]
    )
    tab.press("Save")
    tab.sign_in(colleague.token).page.get_by_role("link", name=IMAGE).click()
    tab.page.get_by_text("How the file was read").wait_for()
    assert tab.card("Name and sharing").count() == 0
    tab.sign_in(owner.token).open(path).press("Delete")
    assert owner.get(f"/v1/{path}").status_code == 404
