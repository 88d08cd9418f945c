"""For each kind of result, the table that answers its question and its main columns."""

from collections.abc import Iterable
from typing import NamedTuple

SHOWN_ROWS = 12


class Headline(NamedTuple):
    """Columns are separated by commas, and a sort is as in the API. Empty means as stored."""

    table: str
    columns: str = ""
    sort: str = ""

    def among(self, columns: list[str]) -> list[str]:
        """A result may lack some of the columns, for its settings or its age."""
        return [name for name in self.columns.split(",") if name in columns] or columns


HEADLINES = {
    "fit": Headline(
        "models",
        "time,marks,excitation,test_loglik_per_event,delta_aic,delta_bic,best,featured",
        "-test_loglik_per_event,delta_aic",
    ),
    "motifs": Headline(
        "rates",
        "motif,observed,null_mean,ratio,null_z,p_value,over_represented,under_represented,"
        "model_mean,model_z,reproduced",
    ),
    "shuffle": Headline("realism"),
    "simulate": Headline("events"),
    "reconstruct": Headline("ties", "source,target,events,probability,log_odds", "-log_odds"),
    "effects": Headline(
        "coefficients",
        "effect,estimate,std_error,z,p_value,lower,upper,rate_ratio,shuffled_estimate,"
        "beyond_shuffle",
    ),
    "recommend": Headline("partners"),
    "predict": Headline("pairs"),
    "unusual": Headline("periods", sort="p_value"),
}


def headline_of(kind: str, tables: Iterable[str]) -> Headline:
    """The kind's own, or else the first table."""
    names, own = list(tables), HEADLINES.get(kind)
    return own if own and own.table in names else Headline(names[0])
