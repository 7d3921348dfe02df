"""Finds where something that went wrong was followed by a way that worked."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memoryapp.core.transcripts import Role, Turn
from workers.analyzers.builtin.runs import Run
from workers.analyzers.builtin.shell import DOES_LESS, PLACE_FLAG, Command, main_command

PATIENCE = 6  # commands after which a success no longer answers a failure
BAD_CALL = re.compile(
    r"unknown|unrecogni[sz]ed|invalid|not found|deprecated|disabled|removed|renamed|no longer|did you mean|usage"
    r"|retired|no such option|replaced|moved|ambiguous|not supported|unsupported|instead"
    r"|missing script|no rule to make",
    re.IGNORECASE,
)
CHATTY = {"-v", "-vv", "-q", "-x", "-s", "--verbose", "--debug", "--quiet", "--json", "--no-color", "--tb", "--limit"}


@dataclass(frozen=True)
class Repair:
    failed: Run  # its error is None if it ran, but did not do what was wanted
    worked: Run
    steps: tuple[Run, ...] = ()  # what had to run first, where the same command then worked


def repairs(runs: list[Run], turns: list[Turn]) -> list[Repair]:
    found: list[Repair] = []
    recent: dict[str, deque[Run]] = defaultdict(lambda: deque(maxlen=PATIENCE))
    for run in runs:
        earlier = recent[run.thread]
        if earlier and earlier[-1].edits != run.edits:
            earlier.clear()  # after an edit, the edit explains the success
        if run.error is None and (repair := next(_answers(list(earlier), run, turns), None)):
            if found and found[-1].worked is repair.failed:  # the first repair was not the whole of it
                repair = replace(found.pop(), worked=run)
            found.append(repair)
            earlier.clear()
        earlier.append(run)
    return found


def _answers(earlier: list[Run], worked: Run, turns: list[Turn]) -> Iterator[Repair]:
    for index, failed in enumerate(earlier):
        steps = [run for run in earlier[index + 1 :] if run.error is None and not run.only_looks]
        if failed.tool != worked.tool or any(step.command.tokens == failed.command.tokens for step in steps):
            continue
        between = earlier[index + 1 :]
        if worked.tool:
            if _is_corrected(failed, between, worked) if failed.error is None else _is_retry(failed, between, worked):
                yield Repair(failed, worked)
        elif failed.error is None:
            if not steps and _is_refinement(failed, worked, turns):
                yield Repair(failed, worked)
        elif before := _steps_before(failed, worked):
            yield Repair(failed, worked, (replace(worked, command=before),))
        elif _is_variant(failed, worked):
            yield Repair(failed, worked)
        elif failed.command.tokens == worked.command.tokens and 1 <= sum(not step.tool for step in steps) <= 2:
            yield Repair(failed, worked, tuple(step for step in steps if not step.tool))


def _steps_before(failed: Run, worked: Run) -> Command | None:
    """What a chain ran ahead of the very command that had failed."""
    before, found, _ = f"{worked.command.text} ".partition(f" && {failed.command.text} ")
    return main_command(before) if found and not failed.command.only_looks else None


def _is_variant(failed: Run, worked: Run) -> bool:
    """Whether it does the same job in another way. A narrower job, or another one, that works shows nothing."""
    before, after = set(failed.command.tokens), set(worked.command.tokens)
    added = after - before
    old, new = failed.command.names, worked.command.names
    if not added or added <= CHATTY or any(map(DOES_LESS.fullmatch, added)):
        return False
    if worked.command.only_looks and old != new:
        return False
    if old == new:  # other flags or another environment, unless the action comes after the flags
        return len(old) > 1 or not any(token.isalpha() for token in before - after)
    if before <= after:
        return old[0] != new[0] or any(token.startswith("-") for token in added)  # a wrapper, or a step before it
    if old[0] == new[0] and len(old) == len(new) > 1 and new[-1].startswith(f"{old[-1]}:"):
        return True  # a script's sibling, such as test:docker for test
    same_target = (len(old) > 1 and old[1:] == new[1:]) or (old[0] == new[0] and len(old) > 2 and old[-1] == new[-1])
    is_named = any(len(name) > 5 and name in (failed.error or "") for name in set(new) - set(old))
    is_alike = old[0] == new[0] and (2 * len(before & after) >= len(before) or is_named)
    return (same_target or is_alike) and bool(BAD_CALL.search(failed.error or ""))


def _is_refinement(first: Run, second: Run, turns: list[Turn]) -> bool:
    """It ran without an error, someone spoke up, and the same job was done again with another option."""
    if first.command.names != second.command.names or len(first.command.names) < 2 or second.command.only_looks:
        return False
    if PLACE_FLAG.findall(first.command.text) != PLACE_FLAG.findall(second.command.text):
        return False
    added = {flag for flag in second.command.flags - first.command.flags - CHATTY if len(flag) > 2}
    between = [turn.role for turn in turns[first.result + 1 : second.call]]
    return bool(added) and 0 < len(between) <= PATIENCE + 2 and (Role.HUMAN in between or Role.AGENT in between)


def _is_corrected(first: Run, between: list[Run], second: Run) -> bool:
    """What a call made was turned down by the next tool, so it was made again with one more argument."""
    is_turned_down = len(between) == 1 and between[0].error is not None
    return is_turned_down and set(first.command.tokens) < set(second.command.tokens)


def _is_retry(failed: Run, between: list[Run], worked: Run) -> bool:
    before, after = (set(re.findall(r"\w+", run.command.text.casefold())) for run in (failed, worked))
    is_next = not any(run.error is None and run.tool == worked.tool for run in between)
    return is_next and before != after and 2 * len(before & after) >= len(before)
