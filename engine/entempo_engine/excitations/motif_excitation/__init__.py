"""Motif excitation: every event begets follow-ups of each motif, on a ladder of decays."""
