"""One line for each event, as text or as JSON."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from memoryapp.core.errors import describe

STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}
LINKS = re.compile(r"(/(?:sign-in|join)/)[\w-]{20,}")


class Formatter(logging.Formatter):
    """An exception's own message may quote a transcript, so only its kind and its frames are written."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": LINKS.sub(r"\1…", record.getMessage()),
        }
        if record.name.startswith(("memoryapp", "reviewapp", "workers")):
            line |= {name: value for name, value in vars(record).items() if name not in STANDARD}
        if record.exc_info and isinstance(error := record.exc_info[1], Exception) and error.__traceback__:
            if record.name.startswith("celery.app"):  # it puts the exception into its message
                line["message"] = "A task failed."
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": describe(error), "frames": [f"{frame.filename}:{frame.lineno}" for frame in frames[-8:]]}
        if self.as_json:
            return json.dumps(line, default=str)
        time, level, logger, message = (line.pop(name) for name in ("time", "level", "logger", "message"))
        return " ".join([f"{time} {level} {logger}: {message}", *(f"{name}={value}" for name, value in line.items())])
