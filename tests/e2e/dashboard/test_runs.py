"""Starting, following and choosing runs."""


def test_a_refused_setting_is_explained_and_a_running_job_is_cancelled(study):
    tab = study.tab
    fit = study.api.run("fit", study.api.upload(), excitations=["none"])
    replicates = tab.open(f"jobs/{fit['id']}/motifs").page.get_by_label("Replicates")
    replicates.fill("many")
    assert "Replicates: " in tab.press("Analyse motifs").page.get_by_role("alert").inner_text()
    assert ["422" in fault for fault in tab.take_faults()] == [True]
    replicates.fill("100000")
    tab.press("Analyse motifs").press("Cancel").await_result()
    assert study.api.job(tab.resource)["status"] == "cancelled"
    assert tab.card("Motif analysis: cancelled").is_visible()
