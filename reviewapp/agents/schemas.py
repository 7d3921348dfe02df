"""The REST API's shapes. What it answers may gain fields; what it is sent must hold none that it does not know."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from memoryapp.core.enums import LONGEST_EPISODE, LONGEST_TEXT
from memoryapp.ingest.suggestions import LONGEST_LABEL
from reviewapp.agents.contract import SuggestedKind, Verdict
from reviewapp.agents.remote import MOST_ITEMS

T = TypeVar("T")
LARGEST_ID = 2**53
# As JSON Schema has it: 7.0 is an integer, and "7" and true are not.
WHOLE = BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value)
Id = Annotated[int, Field(ge=0, le=LARGEST_ID, strict=True), WHOLE]
Project = Annotated[str, Field(max_length=LONGEST_LABEL, description="Keeps to this project and the global entries")]
Under = Annotated[str, Field(max_length=500, description="How the pages' paths begin, such as skills/")]


class Sent(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Answer(BaseModel):
    model_config = ConfigDict(extra="allow")


class Paging(BaseModel):
    limit: int = Field(100, ge=1, le=MOST_ITEMS, description="The most items")
    offset: int = Field(0, ge=0, le=LARGEST_ID, description="How many to pass over")

    @property
    def part(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


class Question(BaseModel):
    q: str = Field(max_length=2000, description="The question")
    top: int | None = Field(None, ge=0, le=1000, description="The most results; by default the profile's")
    budget: int | None = Field(None, ge=0, le=10**9, description="The most characters; by default the profile's")
    deep: bool = Field(False, description="Adds passages of sessions whose record is approved")
    project: Project = ""


class InProject(BaseModel):
    project: Project = ""


class PageList(Paging, InProject):
    under: Under = ""


class PageName(InProject):
    path: str = Field(max_length=500, description="As listed, or as in a [[link]]", examples=["_index.md"])


class Pattern(PageList):
    pattern: str = Field(min_length=1, max_length=500, description="Text or a regular expression, in any case")


class ChangeList(Paging):
    state: Literal["pending", "approved", "rejected", "reverted", "outdated", "replaced"] = "pending"


class Upload(BaseModel):
    name: str = Field("transcript", max_length=255, description="The file's name")
    project: str = Field("", max_length=LONGEST_LABEL, description="A name or a remote's URL, to file it under")
    incognito: bool = Field(False, description="Keeps out what is new in it, for good. What is stored remains")


class Suggestion(Sent):
    text: str = Field(min_length=1, max_length=LONGEST_TEXT, description="One claim that stands on its own")
    kind: SuggestedKind = ""
    subject: str = Field("", max_length=LONGEST_LABEL, description="What it is about")
    project: str = Field("", max_length=LONGEST_LABEL, description="Empty for a global entry")


class Feedback(Sent):
    verdict: Verdict
    note: str = Field("", max_length=LONGEST_EPISODE, description="What was tried, and what happened")


class Decision(Sent):
    action: Literal["approve", "reject", "undo"]
    changes: list[Id] = Field(min_length=1, max_length=5000, description="Their ids")
    text: str | None = Field(None, max_length=LONGEST_TEXT, description="Edits the one change before approving it")
    keep: Literal["new", "old", "both", "apart"] | None = Field(
        None,
        description="Resolves the one conflict. Otherwise new retires what it may replace, and both retires nothing",
    )
    reason: str = Field("", max_length=2000, description="For a rejection")
    private: bool = Field(False, strict=True, description="For a rejection: agents should not know this at all")
    seen: dict[Annotated[str, Field(pattern="^[0-9]{1,15}$")], str] = Field(
        {},
        description="By id, each change's `stamp` as you read it. One that has changed since is skipped",
        json_schema_extra={"additionalProperties": False},
    )


class Refusal(Answer):
    detail: str


class Paged(Answer, Generic[T]):
    items: list[T]
    count: int = Field(description="Of all items, on every page")


class Evidence(Answer):
    source: int
    external_id: str
    turn: int
    quote: str


class Content(Answer):
    kind: str
    text: str
    page: str
    project: str | None
    person: str | None
    observed_at: str = Field(description="ISO 8601")
    episodes: list[str]
    evidence: list[Evidence]


class Served(Answer):
    origin: str = Field(description="Marks memory, so that it is known if it comes back in a transcript")


class Entry(Content, Served):
    id: int | str = Field(description="A passage's is a string")
    status: str
    untrusted: bool = Field(description="True for a passage, which nobody has reviewed")


class Change(Content):
    id: int
    dream: int
    op: str
    state: str
    risk: str
    risk_reason: str
    private: bool = Field(description="It was rejected as private")
    stamp: str = Field(description="Send it in a decision's `seen`")


class Page(Served):
    path: str
    name: str
    description: str
    entries: int


class PageText(Served):
    path: str
    text: str = Field(description="Markdown")
    entries: list[int]


class Note(Served):
    text: str = Field(description="Empty if there is nothing to tell")


class Step(Answer):
    action: str
    actor: str
    at: str
    version: int | None


class Trace(Answer):
    entry: Entry
    history: list[Step]


class Receipt(Answer):
    source: int = Field(description="The source that holds it")
    message: str


class Source(Answer):
    id: int
    external_id: str
    format: str
    turns: int
    human_turns: int
    state: str


class Problem(Answer):
    path: str
    message: str


class Report(Answer):
    sources: list[Source]
    errors: list[Problem]
    skipped: list[Problem] = Field(description="Parts of the file that were not read")
    left_out: int = Field(description="How many notes wait for a pause to end, and must be sent again then")
    remaining: list[int] = Field(description="The sources that keep a stored part of what came as incognito")
    receipts: list[dict[str, object]] = Field(description="For stored sessions whose new copy is marked incognito")
    notices: list[str] = Field(description="All of that in sentences, for the person who sent it")


class Decided(Answer):
    version: int
    approved: list[int]
    rejected: list[int]
    pending: list[int] = Field(description="Again, after an undo")
    skipped: list[int]
    why_skipped: dict[str, str]
    stamps: dict[str, str] = Field(description="Of the decided changes as they now are, for an undo's `seen`")
