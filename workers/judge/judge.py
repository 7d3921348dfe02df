"""The judge that needs no language model: a trained network weighs each pair, and a few guards bound its verdicts."""

from functools import cached_property
from math import isnan, nan

from memoryapp.core.enums import Kind
from memoryapp.search.embeddings import english_embedder
from workers.analyzers.builtin.encoder import Floats
from workers.claims.judge_contract import Case, Docket, Judgement, Ruling, Standing, Statement, Verdict
from workers.claims.relative_dates import dates_alone
from workers.judge import lexicon
from workers.judge.commands import commands_in
from workers.judge.network import Answer, Pair, Text, odds, pair_of
from workers.judge.wording import RESOLVED_DATE, wording_of

MOST_WEIGHED = 5  # of a claim's candidates
LEAST_COSINE, LEAST_OVERLAP = 0.35, 0.15  # either makes a pair worth weighing
RELATED_OVERLAP = 0.45
# The network's odds. Most is asked where an entry would be retired though nobody spoke of a change.
DOUBT, DISPUTE, REPEAT = 0.35, 0.7, 0.6
NAMED_CHANGE, CHANGE, SILENT_CHANGE = 0.45, 0.7, 0.9
CURRENT = (Standing.NEW, Standing.PENDING, Standing.LIVE)


class Side:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.said = statement.text.removeprefix(f"{statement.person}: ")
        self.wording = wording_of(self.said)
        self.commands, failing = commands_in(self.said)
        for told in (*statement.episodes, f"not `{statement.hints.replaces.strip('`')}`"):
            failing += commands_in(told)[1]
        self.failing = [command for command in failing if command not in self.commands]
        self.is_call = statement.kind == Kind.PROCEDURE and bool(self.commands)
        self.is_update = statement.hints.is_update or bool(lexicon.CHANGED.search(self.said))

    @cached_property
    def text(self) -> Text:
        return Text(self.said, english_embedder())


def judge(docket: Docket) -> Judgement:
    wanted = {index for case in docket.cases if case.candidates for index in (case.claim, *case.candidates)}
    sides = {index: Side(docket.statements[index]) for index in wanted}
    return Judgement([Ruling(case.claim, _verdicts(case, sides)) for case in docket.cases])


def _verdicts(case: Case, sides: dict[int, Side]) -> dict[int, Verdict]:
    verdicts: dict[int, Verdict] = {}
    likeness: dict[int, float] = {}
    for other, cosine in zip(case.candidates, case.likeness or (nan,) * len(case.candidates), strict=True):
        earlier, later = _in_order(sides[other], sides[case.claim])
        if _are_about_two_people(earlier, later):
            continue
        overlap = earlier.wording.overlap(later.wording)
        verdicts[other] = Verdict.RELATED if _are_related(earlier, later, overlap) else Verdict.UNRELATED
        if (earlier.statement.kind == Kind.QUESTION_PATTERN) != (later.statement.kind == Kind.QUESTION_PATTERN):
            continue  # a question has the words of its answer, and no value
        if verdict := _by_commands(earlier, later, verdicts[other]):
            verdicts[other] = verdict
        elif overlap >= LEAST_OVERLAP or cosine >= LEAST_COSINE or _names_what_it_leaves(earlier, later):
            likeness[other] = overlap + (0 if isnan(cosine) else cosine) + _names_what_it_leaves(earlier, later)
    weighed = sorted(likeness, key=lambda other: -likeness[other])[:MOST_WEIGHED]
    pairs = [_in_order(sides[other], sides[case.claim]) for other in weighed]
    doubts = {}
    for other, pair, found in zip(weighed, pairs, odds([_read(*pair) for pair in pairs]), strict=True):
        if (verdict := _by_odds(*pair, found)) != Verdict.MAY_REPLACE:
            verdicts[other] = verdict or verdicts[other]
        elif sides[other].statement.standing in CURRENT:
            doubts[other] = found[Answer.CHANGED] + found[Answer.RIVAL]
    return verdicts | ({max(doubts, key=doubts.__getitem__): Verdict.MAY_REPLACE} if doubts else {})


def _in_order(known: Side, new: Side) -> tuple[Side, Side]:
    return (new, known) if new.statement.observed_at < known.statement.observed_at else (known, new)


def _read(*sides: Side) -> Pair:
    """Two statements that both have a resolved date are compared by those: one's "tomorrow" is the other's "today"."""
    if all(RESOLVED_DATE.search(side.said) for side in sides):
        return pair_of(*(Text(dates_alone(side.said), english_embedder()) for side in sides))
    return pair_of(*(side.text for side in sides))


def _by_odds(earlier: Side, later: Side, found: Floats) -> Verdict | None:
    first, second = earlier.statement, later.statement
    rivalry = found[Answer.CHANGED] + found[Answer.RIVAL]
    if later.is_update and found[Answer.CHANGED] > found[Answer.APART]:
        rivalry += found[Answer.SAME] * (rivalry >= DOUBT)  # if it is a repeat after all, nothing is lost
    if rivalry < CHANGE and found[Answer.SAME] >= REPEAT and _adds_nothing(earlier, later):
        return Verdict.SAME
    is_announced = second.hints.is_update or found[Answer.CHANGED] > found[Answer.RIVAL]
    # With no word of a change, only those who said a thing can unsay it, and not in the same breath.
    is_one_breath = (first.person, first.observed_at) == (second.person, second.observed_at)
    if rivalry < DOUBT or (is_one_breath and not is_announced):
        return None
    if later.is_call and not earlier.commands:
        return None  # the names and numbers in a command are those of one run
    old, new = earlier.wording.measures, later.wording.measures
    if old and new and old.isdisjoint(new) and earlier.wording.values.isdisjoint(later.wording.left):
        return Verdict.MAY_REPLACE if rivalry >= CHANGE else None  # a time of day is no new value for a duration
    is_hearsay = second.hints.is_tentative or lexicon.HEARSAY.search(later.said)
    if is_hearsay or (first.person != second.person and not is_announced):
        return Verdict.CONFLICTS if rivalry >= DISPUTE else Verdict.MAY_REPLACE
    least = SILENT_CHANGE if not is_announced else NAMED_CHANGE if _names_what_it_leaves(earlier, later) else CHANGE
    return Verdict.REPLACES if rivalry >= least else Verdict.MAY_REPLACE


def _names_what_it_leaves(earlier: Side, later: Side) -> bool:
    """Whether the earlier has most of the rare words that follow "used to", "from", "not" or the like in the later."""
    old, new = earlier.wording, later.wording
    return any(2 * len(named & old.stems) > len(named) for named in (new.left, new.denied - old.denied))


def _adds_nothing(earlier: Side, later: Side) -> bool:
    """A repeat is folded away, so it may not bring a value or a name of its own."""
    old, new = (wording_of(dates_alone(side.said)) for side in (earlier, later))
    return new.values | new.names <= old.stems and not new.is_edit_of(old)


def _are_about_two_people(*sides: Side) -> bool:
    people = {side.statement.person.casefold() for side in sides}
    return len(people - {""}) > 1 and all(lexicon.is_about_speaker(side.said, "") for side in sides)


def _are_related(earlier: Side, later: Side, overlap: float) -> bool:
    """What is linked to a procedure is recalled with it, so it has to name what the procedure acts on."""
    acted_on = [side.statement.subject.casefold() for side in (earlier, later) if side.statement.kind == Kind.PROCEDURE]
    if len(acted_on) == 1 and any(acted_on[0] not in side.said.casefold() for side in (earlier, later)):
        return False
    shared, names = earlier.wording.stems & later.wording.stems, earlier.wording.names | later.wording.names
    return overlap >= RELATED_OVERLAP and bool(len(shared) > 1 or shared & names)


def _by_commands(earlier: Side, later: Side, related: Verdict) -> Verdict | None:
    """Commands are compared by their parts, in which one letter can matter. None leaves the pair to the network."""
    old, new = earlier.commands, later.commands
    if later.is_update and any(command.is_use_of(failing) for command in new for failing in earlier.failing):
        return Verdict.REPLACES  # it works again, so the way around it is over
    if not (old and new):
        return None
    are_procedures = earlier.is_call and later.is_call
    if all(any(command.is_use_of(step) for step in old) for command in new):
        return Verdict.SAME if are_procedures else None
    if any(failing.is_use_of(old[0]) for failing in later.failing):
        is_whole = all(any(command.does_the_task_of(step) for command in (*new, *later.failing)) for step in old)
        return Verdict.REPLACES if is_whole else Verdict.RELATED
    if len(old) == 1 and any(command.does_the_task_of(old[0]) for command in new):
        return Verdict.REPLACES if later.is_update else Verdict.RELATED
    if later.is_update and any(failing.does_the_task_of(step) for failing in later.failing for step in old):
        return Verdict.REPLACES
    is_another_target = any(
        command.words[0] == step.words[0] and len(step.words) > 2 and command.words[-1] != step.words[-1]
        for command in new
        for step in old
    )
    return related if is_another_target or (are_procedures and not later.is_update) else None
