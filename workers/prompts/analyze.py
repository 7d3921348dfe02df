from typing import Literal

from workers.prompts import Prompt, Reply


class Quoted(Reply):
    turn: int
    text: str


class Proposed(Reply):
    # The quotes come first, so that the claim is written from them and not they for the claim.
    quotes: list[Quoted]
    kind: Literal[
        "preference", "trusted_source", "reading_style", "question_pattern", "fact", "decision", "procedure", "lesson"
    ]
    text: str
    about: list[str] = []
    keys: list[str] = []
    subject: str = ""
    attribute: str = ""
    episodes: list[str] = []
    bundle: str = ""
    stance: Literal["stated", "changed", "tentative"] = "stated"
    replaces: str = ""
    scope: Literal["project", "everywhere"] = "project"
    worth: Literal["low", "medium", "high"] = "medium"


class Summary(Reply):
    quotes: list[Quoted]
    text: str
    outcome: Literal["success", "failure", "open"] = "open"


class Described(Reply):
    subject: str
    description: str


class Analysis(Reply):
    claims: list[Proposed]
    pages: list[Described] = []
    summaries: list[Summary] = []


ANALYZE = Prompt.beside(__file__, Analysis)
