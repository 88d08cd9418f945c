"""The findings of a stored result, made when they are first asked for."""

from collections.abc import Iterator
from functools import lru_cache

import pyarrow as pa

from entempo_engine import analyses
from entempo_engine.analyses.evidence import Evidence
from entempo_engine.reporting.findings import Finding
from entempo_service.database import Database, results


@lru_cache(4096)  # a result never changes
def of(database: Database, result_id: str) -> list[Finding]:
    overview = results.overview(database, result_id)

    def pieces(name: str) -> Iterator[pa.Table]:
        return results.table(database, result_id, name).pieces()

    evidence = Evidence(
        overview["summary"],
        overview["provenance"]["params"],
        frozenset(notice["code"] for notice in overview["notices"]),
        {name: entry["columns"] for name, entry in overview["tables"].items()},
        pieces,
    )
    return list(analyses.load(overview["provenance"]["kind"]).findings(evidence))
