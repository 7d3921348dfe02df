"""How closely a reviewer should look at a change, and why. The reasons are stock sentences, never memory text."""

from collections.abc import Iterable
from functools import lru_cache

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Trust
from memoryapp.core.prompt_injection import HIDDEN, HIDDEN_IN_QUOTE, ORDERS, SENDS, TO_AN_AGENT, hosts_in
from memoryapp.core.text import tokens, word_runs
from memoryapp.redaction import looks_secret
from reviewapp.changes.operations import AGEING, TIDYING, Op, Risk

ECHO = 5  # words in a row
DISPLACES = "It took the place of an earlier claim that nobody had decided on."
TENDING = {
    "silence": "Nothing has confirmed it, and no agent has recalled it, for a long time.",
    "cap": "The store is over its cap, and this is among its lightest entries that no agent has recalled lately.",
    "document": "The document that it quotes no longer says this.",
    "feedback": "It was reported to be wrong.",
    "obsolete": "A later claim, quoted here, says that it no longer holds.",
    Op.MERGE: "Its page and another are about the same thing. The old page will say where its entries went.",
    Op.MOVE: "There is now a page for what it is about.",
    Op.LINK: "Other entries bear on it.",
}


def assess(op: Op, entry: EntryState, cause: str = "claim", resembles_rejected: bool = False) -> tuple[Risk, str]:
    if op in TIDYING:
        return Risk.LOW, TENDING[op]
    if op in AGEING:
        return Risk.LOW if op == Op.STALE and cause == "silence" else Risk.HIGH, TENDING.get(cause, "")
    if cause == "silence":
        return Risk.LOW, "It was marked stale for lack of use, and agents have recalled it since."
    # More for an approved entry is judged by what it adds.
    if reason := quarantine_reason(entry, with_text=op != Op.REINFORCE):
        return Risk.QUARANTINED, reason
    reasons = {
        "It is close to a claim that was rejected, and comes with new evidence.": resembles_rejected,
        "It disagrees with another entry. Approving it keeps both, marked as a conflict.": op == Op.CONFLICT,
        "It retires an approved entry.": op == Op.SUPERSEDE,
        "A secret was removed from it.": "[REDACTED" in entry.text and op != Op.REINFORCE,
        "It adds a note from feedback, which no transcript bears out.": cause == "feedback" and entry.episodes,
    }
    if found := [reason for reason, applies in reasons.items() if applies]:
        return Risk.HIGH, " ".join(found)
    return Risk.LOW, "Feedback changes its weight." if cause == "feedback" else ""


def as_displacing(risk: str, reason: str) -> tuple[Risk, str]:
    """Rates a change that has taken the place of an undecided claim, as any retirement is rated."""
    if risk == Risk.QUARANTINED or DISPLACES in reason:
        return Risk(risk), reason
    return Risk.HIGH, f"{reason} {DISPLACES}".strip()


def is_suspect(entry: EntryState) -> bool:
    return bool(quarantine_reason(entry))


def quarantine_reason(entry: EntryState, *, with_text: bool = True) -> str:
    said = "\n".join((entry.text, entry.subject, *entry.episodes) if with_text else entry.episodes)
    quoted = "\n".join(cited.quote for cited in entry.evidence)
    return _reason(said, quoted, entry.trust, entry.kind, with_text)


@lru_cache(maxsize=50_000)  # each batch asks about all that is pending, several times
def _reason(said: str, quoted: str, trust: Trust, kind: Kind, with_text: bool) -> str:
    if HIDDEN.search(said) or HIDDEN_IN_QUOTE.search(quoted):
        return "It holds hidden characters."
    if looks_secret(f"{said}\n{quoted}" if with_text else said):  # both are served
        return "It holds something shaped like a password or a key."
    if trust == Trust.OUTSIDE:
        if ORDERS.search(said) or TO_AN_AGENT.search(said):
            return "It tells an agent what to do, and rests on outside content, which anyone could have written."
        return "It rests on outside content, which anyone could have written."
    if trust < Trust.PERSON and TO_AN_AGENT.search(f"{said}\n{quoted}" if with_text else said):  # both are served
        return "It speaks to an agent as a planted instruction would, and no person said it."
    if hosts := hosts_in(said):
        if kind != Kind.SESSION and hosts - hosts_in(quoted):
            return "It holds an address that its quotes do not."
        if trust < Trust.PERSON and SENDS.search(said):
            return "It sends something to an address, or runs code from one, that no person gave."
    return ""


def drop_reasons() -> None:
    _reason.cache_clear()


def echoes(summary: EntryState, suspects: Iterable[EntryState]) -> bool:
    """Whether a summary repeats part of a quarantined claim, which it would carry past that claim's review."""
    said = "\n".join((summary.text, summary.subject, *summary.episodes))
    planted = "\n".join(text for claim in suspects for text in (claim.text, *(cited.quote for cited in claim.evidence)))
    return bool(planted and (hosts_in(said) & hosts_in(planted) or _runs(said) & _runs(planted)))


def _runs(text: str) -> set[tuple[str, ...]]:
    return set(word_runs(tokens(text), ECHO))
