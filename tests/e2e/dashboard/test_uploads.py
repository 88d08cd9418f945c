"""Uploading, correcting a reading, and attaching attributes."""

from tests.e2e.study import column


def test_an_ambiguous_file_is_read_again_and_its_columns_corrected(tab, embedded_server):
    api = embedded_server.new_user()
    content = b"from,to,date\na,b,01/02/2020\nb,c,03/04/2020\na,c,05/06/2020\n"
    failed = api.post("/v1/datasets?wait=60", content=content).json()
    [day_first] = [
        way for way in failed["readings"] if way["options"] == {"time_format": "day_first"}
    ]
    page = tab.sign_in(api.token).open(f"datasets/{failed['dataset']}").page
    page.get_by_role("button", name=day_first["description"]).click()
    assert tab.await_result().cells("How the file was read")[0] == [
        "a",
        "b",
        "1 Feb 2020, 00:00:00",
    ]

    page.get_by_text("Correct the reading").click()
    page.get_by_label("Role of from").select_option("target")
    page.get_by_label("Role of to").select_option("source")
    tab.press("Read again").await_result()
    assert tab.cells("How the file was read")[0] == ["b", "a", "1 Feb 2020, 00:00:00"]
    assert column(api.json("GET", "/v1/datasets")["rows"], "status") == ["ready", "ready"]
