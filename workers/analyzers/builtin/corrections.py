"""A correction seldom names what it corrects. The old value is in what the agent had just said or run."""

import re
from dataclasses import replace
from itertools import pairwise

from memoryapp.core.enums import LONGEST_TEXT
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Turn
from workers.analyzers.builtin import cues
from workers.analyzers.builtin.runs import Run, is_planted
from workers.analyzers.builtin.selection import is_barred, is_question
from workers.analyzers.builtin.sentences import paragraphs, words
from workers.analyzers.builtin.wording import leans_back, telling_words, tidy
from workers.claims.claim import Claim, Quote

NEARBY = 6  # turns
LONGEST_REPLY = 240
SELF_CONTAINED = 6  # telling words
PIECE = re.compile(r"[#@]?\w+(?:[-_.]\w+)*")
SORTS = (
    re.compile(rf"\b({cues.DAY})s?\b", re.IGNORECASE),
    re.compile(r"(?<![\w.:-])(\d+(?:[.:]\d+)?)(?![\w.:-]*[-_])"),
    re.compile(r"(?<![\w/.-])([A-Za-z]+(?:\d\w*|(?:[-_.]\w+)+))"),
    re.compile(r"(?<=[a-z,] )(?!I\b|\w+days?\b)([A-Z][a-z]+(?: [A-Z][a-z]+)*)\b"),
)


def corrected(claim: Claim, number: int, turns: list[Turn], runs: list[Run]) -> Claim:
    """With the old value as a hint and, if its own words are few, with the agent's account of the new one."""
    said = turns[number].text
    end = next((at for at in range(number + 1, len(turns)) if turns[at].role == Role.HUMAN), len(turns))
    before, after = _short_reply(turns, number - 1), _short_reply(turns, end - 1) if end - number <= NEARBY else ""
    old = claim.hints.replaces or _by_retry(said, number, runs) or _by_reply(claim.text, before, f"{said} {after}")
    swapped = "" if old else _by_noun(claim.text, before, after)
    claim = replace(claim, hints=replace(claim.hints, replaces=old or swapped))
    if len(telling_words(claim.text)) >= SELF_CONTAINED and not leans_back(claim.text):
        return claim
    new = {value for sort in SORTS for value in _values(sort, claim.text) - _values(sort, before)}
    for each in (each for sentences in paragraphs(after) for each in sentences):
        is_firm = not (is_barred(each) or is_question(each) or cues.UNSURE.search(each) or leans_back(each))
        says_more = len(telling_words(each) - telling_words(claim.text)) > 1
        text = f"{claim.text} {tidy(each)}"
        has_it = swapped or any(new & _values(sort, each) for sort in SORTS)
        if is_firm and (says_more or swapped) and has_it and len(text) < LONGEST_TEXT - 80:
            quotes = (*claim.quotes, Quote(end - 1, each))
            return replace(claim, text=text, quotes=quotes, hints=replace(claim.hints, is_carried_out=True))
    return claim


def _by_retry(said: str, number: int, runs: list[Run]) -> str:
    """A call failed, the person gave a name, and the call was made again with that name for one other."""
    failed = next((run for run in reversed(runs) if 0 < number - run.result <= 2 and run.error is not None), None)
    worked = next((run for run in runs if 0 < run.call - number <= NEARBY and run.error is None), None)
    if not failed or not worked:
        return ""
    first, second = (set(PIECE.findall(run.command.text)) for run in (failed, worked))
    gone = first - second
    return gone.pop() if len(gone) == 1 and any(piece in said for piece in second - first) else ""


def _by_reply(claimed: str, before: str, since: str) -> str:
    """The agent's one value of the sort that the person brings, if nobody has said it since."""
    for sort in SORTS:
        offered = _values(sort, before)
        if len(offered) == 1 and _values(sort, claimed) - offered and not offered & _values(sort, since):
            return str(sort.findall(before)[0])
    return ""


def _by_noun(claimed: str, before: str, after: str) -> str:
    """The agent says one noun twice, the second time after the person's word: a paper bag, and then a cloth bag."""
    first, second = ({noun: word for word, noun in pairwise(words(text))} for text in (before, after))
    for noun in (each for each in first if each in second and telling_words(each)):
        is_theirs = telling_words(second[noun]) & telling_words(claimed)
        if is_theirs and telling_words(first[noun]) - telling_words(f"{claimed} {after}"):
            return first[noun]
    return ""


def _values(sort: re.Pattern[str], text: str) -> set[str]:
    return {value.casefold() for value in sort.findall(text)}


def _short_reply(turns: list[Turn], number: int) -> str:
    turn = turns[max(number, 0)]
    is_fit = turn.role == Role.AGENT and len(turn.text) <= LONGEST_REPLY and MEMORY_MARKER not in turn.text
    earlier = turns[max(0, number - NEARBY) : number]
    is_tainted = any(
        each.role == Role.OUTSIDE or (each.role == Role.TOOL_RESULT and is_planted(each.text)) for each in earlier
    )
    return turn.text if is_fit and not is_tainted else ""
