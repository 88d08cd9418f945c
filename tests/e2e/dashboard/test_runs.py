"""Starting, following and choosing runs."""

from playwright.sync_api import expect

from tests.service.running_jobs import ENDLESS, small_fit


def start(tab, within):
    within.locator("button.primary").click()
    return tab.settle().await_result().resource


def test_running_again_sends_only_what_was_chosen_and_the_runs_differ_by_it(tab, user):
    fit = small_fit(user, 400)
    form = tab.open(f"jobs/{fit}/simulate").page.locator(".invitation")
    form.get_by_label("Replicates").fill("2")
    first = user.job(start(tab, form))
    form = tab.unfold("Run with other settings")
    form.get_by_label("Replicates").fill("3")
    tab.unfold("More settings").get_by_label("Call this run").fill("mine")
    second = user.job(start(tab, form))
    assert second["asked"] == {"fit": fit, "replicates": 3}
    assert second["params"]["seed"] != first["params"]["seed"]

    newer, older = tab.page.locator(".run > .toolbar option").all_inner_texts()
    assert newer.startswith("mine · ") and newer.endswith("Replicates 3")
    assert older.endswith("Replicates 2")
    listed = [
        row[0].splitlines() for row in tab.open("jobs").cells("Yours and those shared with you")
    ]
    assert listed[:2] == [["mine", "Replicates 3"], ["Simulation", "Replicates 2"]]


def test_a_view_shows_the_run_that_was_chosen_or_says_that_it_is_gone(study):
    tab, fit = study.tab, study.fit["id"]
    older = study.view("raster")
    newer = study.api.run("replay", fit=fit, top_nodes=3)
    assert tab.open(f"jobs/{fit}/details").open(f"jobs/{fit}/animation").resource == older

    study.api.delete(f"/v1/jobs/{newer['id']}")
    tab.open(f"jobs/{fit}/raster?run={newer['id']}")
    assert "deleted" in tab.page.get_by_role("alert").inner_text()
    assert tab.page.locator(".plot").count() == 0 and tab.take_refusals() == [404]


def test_old_links_to_a_fits_tabs_lead_to_the_run_or_the_question(study):
    fit, run = study.fit["id"], study.view("reconstruct")["id"]
    assert study.tab.open(f"jobs/{fit}/ties?run={run}&threshold=0.2").resource["id"] == run
    assert "Above 0.2:" in study.tab.card("The network of ties").inner_text()
    assert (
        study.tab.open(f"jobs/{fit}/unusual").resource["id"] == study.api.job(study.fit)["dataset"]
    )


def test_unfinished_jobs_say_how_they_stand_and_are_not_ended_unasked(tab, user, embedded_server):
    """One story, since a running job takes a core."""
    admin, page, fit = embedded_server.admin, tab.page, small_fit(user)
    admin.patch(f"/v1/users/{user.user['id']}", json={"max_running_jobs": 1})
    first, second = (user.submit("motifs", fit=fit, replicates=ENDLESS) for _ in range(2))
    try:
        tab.open(f"jobs/{second['id']}")
        expect(page.locator("main")).to_contain_text("Held by your quota of running jobs")
        tab.open(f"jobs/{fit}/details")
        assert "2 running or queued jobs" in tab.declining(lambda: tab.press("Delete"))

        queue = tab.sign_in(admin.token).open("admin").card("Queue")
        row = queue.get_by_role("row").filter(has_text=user.user["name"]).first
        assert user.user["name"] in tab.declining(lambda: tab.press("Cancel", row))
        assert "cancelled" not in {user.job(job)["status"] for job in (first, second)}

        tab.sign_in(user.token).open(f"jobs/{second['id']}").press("Cancel").await_result()
        assert tab.card("Motif analysis: cancelled").is_visible()
        assert "goes on" not in page.locator("main").inner_text()
        tab.open("jobs")
        expect(page.locator(f"[data-id='{first['id']}']")).to_contain_text("running")
    finally:
        for job in (second, first):
            user.post(f"/v1/jobs/{job['id']}/cancel")
    expect(page.locator(f"[data-id='{first['id']}']")).to_contain_text("cancelled")
