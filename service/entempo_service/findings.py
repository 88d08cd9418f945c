"""The findings of a stored result, made when they are first asked for."""

from functools import lru_cache

from entempo_engine import analyses
from entempo_engine.reporting.findings import Finding
from entempo_service.database import Database, results


@lru_cache(4096)  # a result never changes
def of(database: Database, result_id: str) -> list[Finding]:
    overview = results.overview(database, result_id)
    analysis = analyses.load(overview["provenance"]["kind"])
    return list(analysis.findings(results.source(database, result_id, overview)))
