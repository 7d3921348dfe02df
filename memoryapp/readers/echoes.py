"""Finds memory that has come back in a transcript without its marker, so that it is not taken for evidence."""

import re
from collections.abc import Iterable

from memoryapp.core.text import tokens, word_runs
from memoryapp.core.transcripts import DOCUMENT, MEMORY_MARKER, Role, Transcript

# How every entry's line ends in the wiki, which is what a grep or a partial read of it shows.
WIKI_LINE = re.compile(r"\(\d{4}-\d\d-\d\d(?:[,;][^\n]{0,450}?)?; source \d+ turns? \d+")
ASKS_MEMORY = re.compile(r"\bdreamdesk +(recall|entries|trace)\b|/api/v1/stores/[\w.-]+/(recall|pages|grep|entries)\b")
ECHO_WORDS = 8  # in a row; fewer recur by chance
RESULTS = (Role.TOOL_RESULT, Role.OUTSIDE)


def echoes(transcript: Transcript, folders: Iterable[str]) -> set[int]:
    """Returns the indexes of the turns that repeat memory. `folders` are those that memory is exported to.

    A command that the agent runs is never one, even if memory gave it: that it worked again is news.
    """
    turns = transcript.turns
    if transcript.format == DOCUMENT:
        if any(MEMORY_MARKER in turn.text for turn in turns):
            return set(range(len(turns)))
        return {index for index, turn in enumerate(turns) if _has_wiki_line(turn.text)}

    places = [re.compile(re.escape(folder) + r"(?![\w.-])") for folder in folders]
    found: set[int] = set()
    asking: dict[str, bool] = {}  # by call id; without ids, the last call counts
    served: set[tuple[str, ...]] = set()
    for index, turn in enumerate(turns):
        is_marked = MEMORY_MARKER in turn.text
        if turn.role == Role.TOOL_CALL:
            is_ours = "dreamdesk" in turn.tool.casefold()
            asking[turn.call_id] = is_ours or any(pattern.search(turn.text) for pattern in (ASKS_MEMORY, *places))
            if is_ours:  # a suggestion or a report has already come in as itself
                found.add(index)
        elif is_marked or (turn.role in RESULTS and (asking.get(turn.call_id) or _has_wiki_line(turn.text))):
            served.update(word_runs(tokens(turn.text), ECHO_WORDS))
            if not is_marked:
                found.add(index)
        elif served and turn.role == Role.AGENT and not served.isdisjoint(word_runs(tokens(turn.text), ECHO_WORDS)):
            found.add(index)
    return found


def _has_wiki_line(text: str) -> bool:
    return "; source " in text and WIKI_LINE.search(text) is not None
