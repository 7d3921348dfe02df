"""What an analyzer returns. Dates, speaker, project, trust and ids are added afterwards, by code."""

from dataclasses import dataclass, field

from memoryapp.core.enums import Kind


@dataclass(frozen=True)
class Quote:
    turn: int
    text: str


@dataclass(frozen=True)
class Hints:
    """What only the transcript can tell the organizer. None of it is stored with an entry."""

    worth: float = 0.5  # from 0 to 1: how much tomorrow's agent would lose without it
    is_doubtful: bool = False  # a near miss: it is left out, unless the store's reviewers have approved of its like
    is_update: bool = False  # the source says that something has changed, or corrects what was believed
    replaces: str = ""  # the old value, name or command, in the source's words
    is_tentative: bool = False  # hearsay, a passing remark or a search that found nothing: it can only dispute
    is_global: bool = False  # it holds in every project
    bundle: str = ""  # any label; a procedure is linked to the claims of its source that have the same one
    is_carried_out: bool = False  # a person asked for it, and the agent was seen to do it
    page_description: str = ""  # a model's line for the index, on its subject's page; for a skill, when to use it


@dataclass(frozen=True)
class Claim:
    kind: Kind
    text: str
    quotes: tuple[Quote, ...]  # for the text and the episodes alike
    subject: str = ""  # what it is about, as a person would name the page; empty for the project at large
    attribute: str = ""  # set only where the subject has one value at a time, so that a later one replaces it
    episodes: tuple[str, ...] = ()  # each stays tied to this claim's source, and goes if that is excluded
    hints: Hints = field(default_factory=Hints)
    about: tuple[str, ...] = ()  # the people whom it concerns; a name that its quoted turns lack is left out
    keys: tuple[str, ...] = ()  # an English gloss and ways to ask for it: searched, and never served
