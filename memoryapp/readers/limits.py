"""Bounds on input, set well above what people bring. docs/formats.md lists them."""

from memoryapp.core.errors import BadFile

FILE_BYTES = 8_000_000_000  # also what the members read from one zip may expand to, together
RECORD_CHARACTERS = 200_000_000  # held in memory at once: one conversation, one line, or a text file
TURN_CHARACTERS = 10_000_000
TURNS = 500_000
JSON_DEPTH = 200
ZIP_MEMBERS = 200_000
ZIP_DEPTH = 2  # OpenAI's privacy portal sends zips inside a zip
ZIP_RATIO = 500
ZIP_RATIO_FROM_BYTES = 10_000_000  # a small zip does no harm however well it packs


def check(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise BadFile(f"over the limit of {limit:,} {what}; split the file or leave that part out")
