"""From each released format to the next. A step changes a file's records in place."""

from collections.abc import Callable
from functools import cache

import numpy as np

from entempo_engine.events.calendar import HOURS
from entempo_engine.events.motif_names import RECIPROCITY
from entempo_engine.saving.archive import Record


def _from_format_1(records: list[Record]) -> None:
    """Format 1 took every pair to be possible, and all time to be observed.

    Its motif excitation was another model. That is left without findings, for `refitted` to see.
    """

    @cache
    def anyone(n_nodes: int, directed: bool) -> Record:
        group, reach = np.zeros(n_nodes, np.int32), np.zeros(1, np.int32)
        return Record("possible_pairs", {"group": group, "reach": reach, "directed": directed})

    for record in records:
        fields = record.fields
        if record.type == "events":
            fields["possible"] = anyone(len(fields["labels"]), fields.pop("directed"))
            fields["periods"] = Record("periods", {"stops": np.zeros(0), "resumes": np.zeros(0)})
        elif record.type == "marks":
            fields["possible"] = anyone(fields.pop("n_nodes"), fields.pop("directed"))
        elif record.type == "clock":
            fields["zone"] = None
        elif record.type == "notice":
            fields["minor"] = False
        elif record.type == "process" and (follow_ups := fields.pop("follow_ups")):
            rho, beta = follow_ups.fields["rho"][RECIPROCITY, 0], follow_ups.fields["beta"][0]
            fields["replies"] = Record("replies", {"rho": float(rho), "beta": float(beta)})
        elif record.type == "process":
            fields["replies"] = None
        elif record.type == "model":
            fields["details"] = fields["later"] = None


def _from_format_2(records: list[Record]) -> None:
    """Format 2 inferred no pause and kept no details. Its activity clocks ignored the zone."""
    for record in records:
        fields = record.fields
        if record.type == "events":
            fields["silences"] = Record("periods", {"stops": np.zeros(0), "resumes": np.zeros(0)})
            absent = dict.fromkeys(("duration", "type", "weight", "slot"))
            fields["details"] = Record("details", absent | {"type_labels": np.array([""], object)})
        elif record.type == "clock":
            fields["plain_unit"] = None
        elif record.type == "comparison":
            shown = {"table": "models", "columns": "", "sort": "-test_loglik_per_event,delta_aic"}
            fields |= fields.pop("report").fields
            fields |= {"headline": Record("headline", shown), "settings": {}, "provenance": {}}
        elif record.type == "activity_clock":
            cycle = {"day": HOURS * fields.pop("hour"), "phase": fields.pop("phase")}
            fields["calendar"] = Record("calendar", cycle | {"week": None, "zone": None})


UPGRADES: dict[int, Callable[[list[Record]], None]] = {1: _from_format_1, 2: _from_format_2}
