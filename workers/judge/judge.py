"""The judge that needs no model: it compares identifiers, values, denials and, where it has them, embeddings."""

import re
from collections.abc import Iterator
from functools import cached_property
from math import inf, isnan, nan

from memoryapp.core.enums import Kind
from workers.claims.judge_contract import Docket, Judgement, Ruling, Standing, Statement, Verdict
from workers.judge import lexicon
from workers.judge.commands import Command, commands_in
from workers.judge.comparison import Comparison
from workers.judge.rivalry import LEAST_COSINE, odds_of_rivalry
from workers.judge.wording import Wording, wording_of

ABOUT_THE_CALL = 0.4  # the share of the longer statement's words that both must have
# Odds of rivalry. They run low, since most of the pairs that it learned from are not rivals.
POSSIBLE = 0.05  # below this, a rule that finds another value is overruled
LIKELY, PROBABLE, SURE, CERTAIN = 0.2, 0.5, 0.8, 0.9
BY_NAME_ALONE = 0.3  # cosine
LEAST_UNMARKED = 0.44  # closeness
CURRENT = (Standing.NEW, Standing.PENDING, Standing.LIVE)


class Side:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.wording = wording_of(statement.text.removeprefix(f"{statement.person}: "))
        self.commands, self._failing = commands_in(statement.text)

    @cached_property
    def is_call(self) -> bool:
        """It tells of one call: as the way to do a thing, or as a dead end."""
        is_dead_end = self.statement.kind == Kind.LESSON and bool(self._failing) and not self.is_update
        return is_dead_end or (self.statement.kind == Kind.PROCEDURE and "`" in self.statement.text)

    @cached_property
    def failing(self) -> list[Command]:
        """The commands that it shows to fail or gives up."""
        elsewhere = [command for episode in self.statement.episodes for command in commands_in(episode)[1]]
        elsewhere += commands_in(f"`{self.statement.hints.replaces.strip('`')}`")[0]
        return [command for command in (*self._failing, *elsewhere) if command not in self.commands]

    @cached_property
    def given_up(self) -> frozenset[str]:
        replaced = self.statement.hints.replaces
        if failed := commands_in(f"`{replaced.strip('`')}`")[0] if self.commands else []:
            # Of a command, only its options: its program and target live on.
            replaced = " ".join(option.replace("=", " ") for command in failed for option in command.options)
        old = Wording(replaced)
        is_call = self.statement.kind == Kind.PROCEDURE  # most of a failed call's words are not what was wrong with it
        return self.wording.denied | ((old.names if is_call else old.stems) - self.wording.affirmed)

    @cached_property
    def is_update(self) -> bool:
        return self.statement.hints.is_update or bool(lexicon.CHANGED.search(self.statement.text))

    @cached_property
    def is_event(self) -> bool:
        return bool(lexicon.EVENT.match(self.wording.text))

    @property
    def is_talk(self) -> bool:
        """Code is full of names and numbers, and some would pass for rivals."""
        return "`" not in self.statement.text

    @cached_property
    def is_hearsay(self) -> bool:
        return self.statement.hints.is_tentative or bool(lexicon.HEARSAY.search(self.statement.text))


def judge(docket: Docket) -> Judgement:
    wanted = {index for case in docket.cases if case.candidates for index in (case.claim, *case.candidates)}
    sides = {index: Side(docket.statements[index]) for index in wanted}
    rulings = []
    for case in docket.cases:
        if not case.candidates:
            rulings.append(Ruling(case.claim, {}))
            continue
        likeness = case.likeness or (nan,) * len(case.candidates)
        pairs = zip(case.candidates, likeness, strict=True)
        cosines, new = {other: None if isnan(cosine) else cosine for other, cosine in pairs}, sides[case.claim]
        verdicts = {other: verdict_on(sides[other], new, cosine) for other, cosine in cosines.items()}
        if set(verdicts.values()) <= {Verdict.RELATED, Verdict.UNRELATED}:
            verdicts |= _likeliest_rival(new, {other: sides[other] for other in cosines}, cosines)
        rulings.append(Ruling(case.claim, verdicts))
    return Judgement(rulings)


def _likeliest_rival(new: Side, known: dict[int, Side], cosines: dict[int, float | None]) -> dict[int, Verdict]:
    """Talk seldom puts a new value where the old one stood. If no rule finds a rival, the classifier may name one."""
    found: list[tuple[float, int, Verdict]] = []
    for other, side in known.items() if new.is_talk else ():
        earlier, later = _in_order(side, new)
        if not side.is_talk or _are_about_two_people(side.statement, new.statement):
            continue
        pair = Comparison(earlier.wording, later.wording, _net_of_speaker(cosines[other], side, new))
        verdict = _change_or_dispute(earlier, later, pair)
        if not verdict or (least := _least_odds(earlier, later, pair, verdict)) == inf:
            continue
        if (odds := odds_of_rivalry(pair, later.is_update)) >= least:
            found.append((odds + (side.statement.standing in CURRENT), other, verdict))
    return {other: verdict for _, other, verdict in sorted(found)[-1:]}


def _net_of_speaker(cosine: float | None, *sides: Side) -> float | None:
    """Two texts that are led by one name look alike for that alone."""
    are_led = all(side.statement.text.startswith(f"{side.statement.person}: ") for side in sides)
    return (cosine - BY_NAME_ALONE) / (1 - BY_NAME_ALONE) if cosine and are_led else cosine


def _least_odds(earlier: Side, later: Side, pair: Comparison, verdict: Verdict) -> float:
    """More is asked where nothing in the words points at a change, and most where an entry would be retired."""
    is_marked = later.is_update or later.is_hearsay or later.is_event
    is_familiar = _are_like_the_examples(earlier, later)
    are_of_a_kind = bool(earlier.statement.person) == bool(later.statement.person)  # not a remark and a tool's output
    is_near = is_familiar and are_of_a_kind and pair.closeness >= LEAST_UNMARKED
    if not (is_marked or is_near) or pair.are_in_two_settings:
        return inf
    if pair.shared <= lexicon.COMMON | lexicon.DECIDING and (pair.cosine or 1) < LEAST_COSINE:
        return SURE  # that both were "agreed" does not say what about
    if pair.are_about_two_things:
        return SURE if is_marked or verdict == Verdict.CONFLICTS else inf
    if is_marked:
        return LIKELY if is_familiar else SURE
    if verdict == Verdict.CONFLICTS:
        return PROBABLE
    return inf if pair.earlier.denied or pair.later.denied else CERTAIN  # a do and a don't mostly go together


def _in_order(known: Side, new: Side) -> tuple[Side, Side]:
    return (new, known) if new.statement.observed_at < known.statement.observed_at else (known, new)


def verdict_on(known: Side, new: Side, cosine: float | None) -> Verdict:
    earlier, later = _in_order(known, new)
    if _are_about_two_people(earlier.statement, later.statement):
        return Verdict.UNRELATED
    pair = Comparison(earlier.wording, later.wording, cosine)
    related = Verdict.RELATED if pair.is_related and _may_be_bundled(earlier, later) else Verdict.UNRELATED
    if later.is_update and any(_is_use_of(each, failing) for each in later.commands for failing in earlier.failing):
        return Verdict.REPLACES  # it works again, so the way around it is over
    if earlier.commands and later.commands and (verdict := _by_commands(earlier, later, pair, related)):
        return verdict
    if not pair.are_about_two_things and pair.is_paraphrase and not _is_news(earlier, later, pair):
        return Verdict.SAME
    if _differ(earlier, later, pair) or any(_differ(earlier, later, each) for each in _by_sentence(earlier, later)):
        return _change_or_dispute(earlier, later, pair) or related
    return related


def _is_news(earlier: Side, later: Side, pair: Comparison) -> bool:
    """In the same words, as in "she has grown out of the allergy"."""
    return later.is_update and _are_like_the_examples(earlier, later) and odds_of_rivalry(pair, True) >= SURE


def _are_like_the_examples(*sides: Side) -> bool:
    return all(side.is_talk and side.wording.language == "english" for side in sides)


def _may_be_bundled(*sides: Side) -> bool:
    """What is linked to a procedure is recalled with it, so it has to name what the procedure acts on."""
    procedures = [side.statement for side in sides if side.statement.kind == Kind.PROCEDURE]
    return len(procedures) != 1 or all(
        procedures[0].subject.casefold() in side.statement.text.casefold() for side in sides
    )


def _by_sentence(earlier: Side, later: Side) -> Iterator[Comparison]:
    """News often comes several items at a time."""
    sentences = re.split(r"(?<=[.!?;])\s+|(?<=[。；])", later.statement.text)
    for sentence in sentences if len(sentences) > 1 else ():
        if lexicon.CHANGED.search(sentence):
            yield Comparison(earlier.wording, wording_of(sentence), None)


def _differ(earlier: Side, later: Side, pair: Comparison) -> bool:
    if _names_its_value(earlier, later):
        return True
    if pair.are_about_two_things:
        return False
    if pair.gives_up(later.given_up, later.is_update):
        return True
    if later.is_call:  # its numbers and names are those of one run
        return False
    if earlier.is_call and not (pair.is_close and pair.full_cover >= ABOUT_THE_CALL):
        return False  # news about its service is no news about the command
    is_contested = later.is_hearsay or earlier.statement.person != later.statement.person
    if not (
        pair.has_another_value(later.is_update, is_contested, later.is_hearsay) or pair.takes_back(later.is_update)
    ):
        return False
    is_plain = pair.shares_personal_attribute() or not _are_like_the_examples(earlier, later)
    return is_plain or odds_of_rivalry(pair, later.is_update) >= POSSIBLE


def _names_its_value(earlier: Side, later: Side) -> bool:
    """The transcript showed which identifier has been given up, and the earlier holds that very one as its value."""
    old = later.statement.hints.replaces.casefold()
    if not later.is_update or later.is_call or earlier.is_call or old in later.wording.affirmed:
        return False
    if " " in old:  # a name of several words is as sure as an identifier
        return later.statement.hints.replaces.istitle() and old in earlier.statement.text.casefold()
    return any(
        term.stem == old and term.unit == "id" and term.is_introduced and not term.is_denied
        for term in earlier.wording.terms
    )


def _change_or_dispute(earlier: Side, later: Side, pair: Comparison) -> Verdict | None:
    """Without a word of change, only those who said a thing can unsay it, and not in the same breath."""
    first, second = earlier.statement, later.statement
    if later.is_hearsay and not second.hints.is_update:
        return Verdict.CONFLICTS
    if later.is_update or pair.names_the_old_value(later.given_up):
        return Verdict.REPLACES
    if first.person != second.person:
        return Verdict.REPLACES if later.is_event else Verdict.CONFLICTS
    return None if first.observed_at == second.observed_at else Verdict.REPLACES


def _are_about_two_people(first: Statement, second: Statement) -> bool:
    are_two = first.person and second.person and first.person.casefold() != second.person.casefold()
    return bool(are_two and all(lexicon.is_about_speaker(each.text, each.person) for each in (first, second)))


def _by_commands(earlier: Side, later: Side, pair: Comparison, related: Verdict) -> Verdict | None:
    """None leaves it to the words."""
    old, new = earlier.commands, later.commands
    are_procedures = earlier.statement.kind == later.statement.kind == Kind.PROCEDURE
    if all(any(_is_use_of(command, each) for each in old) for command in new):
        if are_procedures and not later.given_up & earlier.wording.affirmed & earlier.wording.names:
            return Verdict.SAME
        return None
    if later.is_update and any(_lacks_its_value(each, step, later.given_up) for each in new for step in old):
        return Verdict.REPLACES
    if later.is_update and any(_was_withdrawn(step, later) for step in old):
        return Verdict.REPLACES
    if any(_is_use_of(failing, old[0]) for failing in later.failing):
        is_refined = all(any(each.does_the_task_of(step) for each in (*new, *later.failing)) for step in old)
        return Verdict.REPLACES if is_refined else Verdict.RELATED
    if len(old) == 1 and any(each.does_the_task_of(old[0]) for each in new):
        dropped = {flag.casefold() for flag in old[0].flags} & {name.casefold() for name in later.given_up}
        is_retuned = any(each.flags == old[0].flags for each in new)
        return Verdict.REPLACES if dropped or (later.is_update and (is_retuned or pair.is_close)) else Verdict.RELATED
    if any(_acts_on_another(each, step, pair) for each in new for step in old):
        return related
    return None if later.is_update or not are_procedures else related


def _is_use_of(command: Command, other: Command) -> bool:
    return command.does_the_task_of(other) and command.options == other.options


def _lacks_its_value(new: Command, old: Command, given_up: frozenset[str]) -> bool:
    """The old form of the same job names something that is gone."""
    values = {option.partition("=")[2].casefold() for option in old.options - new.options}
    return new.does_the_task_of(old) and bool(values & given_up)


def _was_withdrawn(old: Command, later: Side) -> bool:
    """An error named one of its options and not the target, so the option is gone whatever the target."""
    errors = " ".join(error for episode in later.statement.episodes for error in re.findall("“(.*?)”", episode))
    named = set(re.findall(r"[\w-]+", errors))
    for failing in (each for each in later.failing if each.words[:2] == old.words[:2]):
        dropped = (old.options & failing.options).difference(*(each.options for each in later.commands))
        if not named.intersection(failing.words[2:]) and any(named.intersection(each.split("=")) for each in dropped):
            return True
    return False


def _acts_on_another(first: Command, second: Command, pair: Comparison) -> bool:
    """One program, on another service, file or environment."""
    if first.words == second.words:
        return not first.does_the_task_of(second)
    if min(len(first.words), len(second.words)) < 3 or first.words[0] != second.words[0]:
        return False
    named = wording_of(second.words[-1]).stems
    return first.words[1] == second.words[1] or not any(map(pair.later.has, named))
