"""The Predict tab, against the API."""


def test_predict(study):
    pairs = study.api.rows(study.view("predict"), "pairs")
    study.tab.press("Next", study.tab.card("Likeliest pairs"))
    shown = [row[:2] for row in study.tab.cells("Likeliest pairs")]
    assert shown == [[row["source"], row["target"]] for row in pairs[10:20]]
