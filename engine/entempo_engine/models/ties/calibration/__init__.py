"""Calibration of tie probabilities, by split halves or by a survey."""

CALIBRATIONS = {
    "halves": "Learn from the log itself how often one half's ties hold in the other half.",
    "survey": "Learn from known_ties, and extend that survey to everyone.",
    "none": "The model's own posterior, which takes every event as independent evidence.",
}
