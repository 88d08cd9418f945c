"""Uploading, correcting a reading, and attaching attributes."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.e2e.study import Study, as_file, column
from tests.naive.contacts import contacts
from tests.sensor_logs import sensor_rows, sensor_text


def test_an_ambiguous_file_is_read_again_and_its_columns_corrected(tab, embedded_server):
    api = embedded_server.new_user()
    content = b"from,to,date\na,b,01/02/2020\nb,c,03/04/2020\na,c,05/06/2020\n"
    failed = api.post("/v1/datasets?wait=60", content=content).json()
    [day_first] = [
        way for way in failed["readings"] if way["options"] == {"time_format": "day_first"}
    ]
    page = tab.sign_in(api.token).open(f"datasets/{failed['dataset']}").page
    page.get_by_label("Directed").first.select_option("no")
    page.get_by_role("button", name=day_first["description"]).click()
    assert tab.await_result().part("data").cells("How the file was read")[0] == [
        "a",
        "b",
        "1 Feb 2020, 00:00:00",
    ]
    assert tab.figure("Network") == "Undirected"

    tab.unfold("Correct the reading").get_by_label("Directed").first.select_option("yes")
    page.get_by_label("Role of from").select_option("target")
    page.get_by_label("Role of to").select_option("source")
    tab.press("Read again").await_result().part("data")
    assert tab.cells("How the file was read")[0] == ["b", "a", "1 Feb 2020, 00:00:00"]
    rows = api.json("GET", "/v1/datasets?mine=1")["rows"]
    assert column(rows, "status") == ["ready", "ready"]
    assert column(rows, "name") == ["untitled (reading 2)", "untitled"]
    newer, older = (row[0] for row in tab.open("").cells("Yours and those shared with you"))
    assert "directed: yes" in newer and "directed: no" in older


def attached(dataset):
    return {each["name"]: each["distinct_values"] for each in dataset["attributes"]}


def test_reading_again_keeps_joined_columns_attributes_and_sharing(tab, user, embedded_server):
    name = embedded_server.new_user().user["name"]
    rows = [[f"n{k % 3}", f"n{3 + k % 2}", "n5" if k % 2 else "", k] for k in range(30)]
    mail = as_file("mail.csv", [["From", "To", "Cc", "Time"], *rows])
    first = user.upload(mail["buffer"], target="To,Cc")
    user.patch(f"/v1/datasets/{first['id']}", json={"shared_with": [name]})
    tab.open(f"datasets/{first['id']}").attach(as_file("a.csv", [["node", "team"], ["n0", "x"]]))

    form = tab.unfold("Correct the reading")
    roles = [form.get_by_label(f"Role of {header}").input_value() for header in ("To", "Cc")]
    assert roles == ["target", "target"]
    form.get_by_label("Directed").first.select_option("no")
    tab.press("Read again").await_result().part("data")
    again = user.json("GET", f"/v1/datasets/{tab.resource['id']}")
    assert (first["events"], first["directed"]) == (45, True)
    assert (again["events"], again["directed"]) == (45, False)
    assert (attached(again), again["shared_with"]) == ({"team": 1}, [name])

    form = tab.unfold("Correct the reading")
    form.get_by_label("Role of From").select_option("target")
    form.get_by_label("Role of To").select_option("source")
    assert tab.press("Read again").await_result().figure("Events") == "45"


def test_attribute_files_add_up_and_one_that_matches_nothing_is_refused(tab, user):
    path = f"datasets/{user.upload()['id']}"
    tab.open(path)
    for values in (2, 3):
        tab.attach(as_file("a.csv", [[f"n{k}", "xyz"[k % values]] for k in range(12)]))
    assert [row[1:3] for row in tab.cells("Node attributes")] == [["12", "2"], ["12", "3"]]
    tab.attach(as_file("a.csv", [["node", "class"], ["stranger", "x"]]))
    assert "'stranger'" in tab.page.get_by_role("alert").inner_text()
    assert tab.take_refusals() == [422]
    [name, _] = attached(user.json("GET", f"/v1/{path}"))

    user.run("shuffle", {"id": path.split("/")[1]}, follow=True, subset={"within": name})
    question = tab.declining(lambda: tab.press("Remove", tab.page.get_by_role("row", name=name)))
    assert "12 nodes" in question and "fail when they next run: Shuffle." in question
    question = tab.part("sharing").declining(lambda: tab.press("Delete"))
    assert f"node attributes ({name}, " in question and "1 job will stop following" in question


def test_each_dropped_file_becomes_a_dataset_and_the_list_follows(tab, user):
    sizes = {"one.csv": 3, "two.csv": 4, "three.csv": 5}
    tab.drop(*(as_file(name, [["a", "b", k] for k in range(n)]) for name, n in sizes.items()))
    for name, events in sizes.items():
        row = tab.page.get_by_role("row").filter(has_text=name)
        expect(row.get_by_role("cell").nth(1)).to_have_text(str(events))
        expect(row).to_contain_text("ready")


def test_times_keep_all_their_digits(tab, user):
    for times, shown in {
        ("1234567.25", "1234568.5"): "1,234,567.25",
        ("2020-02-01T10:00:00.123456", "2020-02-01T11:00:00"): "1 Feb 2020, 10:00:00.123456",
    }.items():
        dataset = user.upload(as_file("t.csv", [["a", "b", time] for time in times])["buffer"])
        assert (
            tab.open(f"datasets/{dataset['id']}/data").cells("How the file was read")[0][2] == shown
        )


def test_the_form_says_what_rows_mean_and_the_events_follow(tab, user):
    header = ["From", "To", "Time", "Way", "Copies", "Tape", "Kind"]
    rows = [["a", "b", k, "out" if k % 2 else "in", 2, k // 4, "xy"[k == 2]] for k in range(8)]
    first = user.upload(as_file("rows.csv", [header, *rows])["buffer"], direction="none")
    form = tab.open(f"datasets/{first['id']}/data").unfold("Correct the reading")
    tab.press("Add a condition", form)
    form.get_by_label("Column", exact=True).select_option("Kind")
    form.get_by_label("Value", exact=True).fill("x")
    tab.unfold("More reading options")
    for role, name in {"direction": "Way", "counts": "Copies", "sessions": "Tape"}.items():
        form.get_by_label(f"Column of {role}").select_option(name)
    tab.press("Read again").await_result().part("data")
    card = "How the file was read"
    assert ["".join(row[:3]) for row in tab.cells(card)[:5]] == ["ba0", "ba0", "ab1", "ab1", "ab3"]
    assert tab.press("Next", tab.card(card)).cells(card)[1] == ["b", "a", "4", "x"]
    assert tab.figure("Events") == "14"
    assert tab.card(card).locator("dt:text-is('Sessions') + dd").inner_text() == "2"
    saved = tab.download(tab.card(card).get_by_role("button", name="Download the events"))
    assert saved.decode() == user.events(tab.resource) and len(saved.splitlines()) == 15
    form = tab.unfold("Correct the reading")
    tab.press("Remove", form).press("Read again").await_result()
    assert tab.figure("Events") == "16"


def test_dates_show_in_the_zone_in_which_they_are_typed(tab, user):
    """Clocks in Paris went back in this night, and a chart's axis must not."""
    start = datetime(2021, 10, 30, 22, tzinfo=UTC)
    rows = [["ab"[k % 2], "c", (start + timedelta(minutes=k)).isoformat()] for k in range(300)]
    dataset = user.upload(as_file("night.csv", rows)["buffer"], time_zone="Europe/Paris")
    tab.open(f"datasets/{dataset['id']}/data")
    assert tab.cells("How the file was read")[0][2] == "31 Oct 2021, 00:00:00"
    tab.settings("Fit").get_by_label("From", exact=True).fill("31 Oct 2021, 01:00")
    assert tab.run("Fit the models").figure("Events") == "240"
    edges = tab.traces("Activity through time")["Observed"]["x"]
    assert edges[0].startswith("2021-10-31T01:00") and edges == sorted(set(edges))


def test_two_mode_data_is_called_so_and_is_offered_no_replies(tab, user):
    rows = [[k % 4, k % 3, k] for k in range(40)]
    dataset = user.upload(as_file("posts.csv", rows)["buffer"], bipartite=True)
    assert tab.open(f"datasets/{dataset['id']}").figure("Network") == "Two-mode"
    form = tab.settings("Fit")
    form.get_by_text("More settings").click()
    offered = form.get_by_role("group", name="excitations").locator("label").all_inner_texts()
    meanings = dict(text.splitlines() for text in offered)
    assert "independent" in meanings["none"] and "reply" not in meanings
    assert tab.run("Fit the models").figure("Network") == "Two-mode"
    Study(tab, user, tab.resource).view("animation")
    options = tab.page.get_by_label("Highlight").locator("option").all_inner_texts()
    motifs = [text.partition(":")[0] for text in options]
    assert motifs and "Reciprocity" not in motifs


def test_a_sensors_rows_show_as_contacts_until_the_form_says_otherwise(tab, embedded_server):
    api, rows = embedded_server.new_user(), sensor_rows()
    dataset = api.upload(sensor_text(rows).encode())
    page = tab.sign_in(api.token).open(f"datasets/{dataset['id']}/data").page
    assert tab.cells("How the file was read")[0][3] == str(contacts(rows, 20)[0][3])
    continuing = page.locator("dt:text-is('Rows that continue or stop one') + dd").inner_text()
    assert continuing == str(len(rows) - dataset["events"])
    tab.unfold("Correct the reading").get_by_label("Length of a sensor's slot").first.fill("none")
    tab.press("Read again").await_result().part("data")
    assert tab.figure("Events") == str(len(rows))
    form = tab.settings("Fit")
    form.get_by_text("More settings").click()
    for value in ("c0", "c1"):
        tab.press("Add a value", form)
        form.get_by_label("Value", exact=True).last.fill(value)
    assert tab.run("Fit the models").figure("Nodes") == "8"
