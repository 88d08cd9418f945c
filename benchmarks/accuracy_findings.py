"""How often a fit claims bursts or communities, where there are none and where they are planted."""

from collections.abc import Iterator

from benchmarks.harness import Row
from tests import finding_cases as cases

LOGS = 100


def run() -> Iterator[Row]:
    for what, claims, absent, planted in (
        ("bursts", cases.claims_bursts, cases.NO_BURSTS, cases.BURSTS),
        ("communities", cases.claims_communities, cases.NO_COMMUNITIES, cases.COMMUNITIES),
    ):
        for makers, title, most in (absent, f"No {what}", 5), (planted, f"Planted {what}", None):
            for name, make in makers.items():
                claimed = sum(map(claims, cases.drawn(make, range(5000, 5000 + LOGS))))
                yield Row(f"{title}: {name}", 100 * claimed / LOGS, "% claimed", at_most=most)
