"""Logs as JSON lines on standard error. What is passed as `extra` becomes fields."""

import json
import logging
from datetime import UTC, datetime

from entempo_service.settings import Settings

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "data"}


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC)
        line = {
            "time": moment.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **{k: v for k, v in vars(record).items() if k not in _STANDARD and v is not None},
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def configure(settings: Settings) -> None:
    """Libraries speak from warnings up, whatever the level."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in ("entempo_service", "entempo_worker"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
