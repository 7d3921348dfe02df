"""A trial's figures in words and tables, alike for the command and the console."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from reviewapp.models.trials import Arm, Trial, TrialAnswer, TrialTask
from reviewapp.trials.figures import ArmFigures, Comparison, Figures, Tally
from reviewapp.trials.statistics import Estimate
from reviewapp.trials.tasks import readable, taken_out

T = TypeVar("T")
CEILING, FLOOR = 0.9, 0.1
FEWEST_TASKS = 30
WIDEST_INTERVAL = 0.3  # that can still show the absence of a large effect


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[str]
    rows: list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Shown:
    task: TrialTask
    answers: list[TrialAnswer]

    @property
    def has_failed(self) -> bool:
        return not self.answers[-1].is_correct


def findings(figures: Figures) -> Iterator[str]:
    for arm, compared in figures.against.items():
        name, tally = Arm(arm).label.lower(), compared.correct
        said = {
            1: f"Reviewed memory answered more tasks correctly than {name}",
            -1: f"Reviewed memory answered fewer tasks correctly than {name}",
            0: f"Against {name}, the difference in correct answers may be chance",
        }
        yield f"{said[tally.sign]}: {_points(tally.difference)}."


def warnings(figures: Figures) -> dict[str, str]:
    """Returns the warnings about a trial, by a code that programs can rely on."""
    return dict([*_of_the_sample(figures), *_of_the_judge(figures)]) if figures.scored else {}


def _of_the_sample(figures: Figures) -> Iterator[tuple[str, str]]:
    count, arms, memory = figures.scored, figures.arms, figures.arms[Arm.MEMORY]
    unclear = [compared.correct.difference for compared in figures.against.values() if not compared.correct.sign]
    if count < FEWEST_TASKS or any((gap.high or 0) - (gap.low or 0) > WIDEST_INTERVAL for gap in unclear):
        yield (
            "small_sample",
            f"The sample is too small: with {count} task{'s' * (count != 1)}, only a very large difference can show."
            " A gain of 10 points usually takes 150 tasks or more.",
        )
    for arm in figures.against:
        if arms[arm].share.value >= CEILING:
            yield (
                f"ceiling_{arm}",
                f"{Arm(arm).label} is at its ceiling, with {arms[arm].correct} of {count} correct, so memory has no"
                " room to do better. Add harder tasks.",
            )
    if all(arm.share.value <= FLOOR for arm in arms.values()):
        yield "floor", "Nearly every answer failed, in every arm. The checks may ask for exact words: read the answers."
    if figures.verbatim:
        yield (
            "verbatim",
            f"Tasks whose check is a whole sentence, which a right answer in other words fails: {figures.verbatim}."
            " Shorten their patterns, or have the judge score the cases.",
        )
    if 2 * memory.used_notes < count:
        yield (
            "memory_unused",
            f"Memory was recalled for {memory.with_notes} of {count} tasks and used in {memory.used_notes}, so most"
            " answers tell little about it.",
        )
    if unanswered := sum(arm.unanswered for arm in arms.values()):
        yield "unanswered", f"Refused, empty or cut off, and counted as wrong: {unanswered} of {3 * count} answers."
    if figures.waiting:
        yield "unfinished", f"These figures are of the {count} finished so far. Judge by the whole trial."
    if figures.left_out:
        yield "left_out", f"Tasks left out, as erased, forgotten or not scored by the judge: {figures.left_out}."


def _of_the_judge(figures: Figures) -> Iterator[tuple[str, str]]:
    if not (judge := figures.judge):
        return
    if judge.favours_position:
        most, place = max((judge.always_first, "first"), (judge.always_second, "second"))
        yield (
            "position_bias",
            f"The judge goes by position: in {most} of {judge.pairs} pairs it chose the {place} answer in both orders."
            " Those count as ties. Trust none of its scores, and try another judge.",
        )
    if judge.favours_length:
        yield (
            "length_bias",
            f"The judge goes by length: it chose the longer answer in {judge.longer_won} of {judge.decided} pairs, and"
            f" a padded copy over its original in {judge.padding_won} of {judge.probes}. Trust none of its scores, and"
            " try another judge.",
        )
    if figures.unguided:
        yield (
            "unguided",
            f"Tasks with no rubric or reference, where the judge cannot know the facts: {figures.unguided}.",
        )


def grids(figures: Figures) -> list[Grid]:
    count = figures.scored
    of_arms: dict[str, Callable[[ArmFigures], str | None]] = {
        "Correct": lambda arm: f"{arm.correct} of {count} ({arm.share.low:.0%} to {arm.share.high:.0%})",
        "Judge's score, 1 to 5": lambda arm: None if arm.score is None else f"{arm.score:.2f}",
        "Was given notes": lambda arm: f"{arm.with_notes} of {count}",
        "Used them": lambda arm: f"{arm.used_notes} of {count}",
        "Tokens in, mean": lambda arm: f"{arm.input_tokens:,.0f}",
        "Tokens out, mean": lambda arm: f"{arm.output_tokens:,.0f}",
        "Characters out, mean": lambda arm: f"{arm.characters:,.0f}",
        "Cost of 1,000 answers": lambda arm: f"${arm.cost_usd * 1000:,.2f}",
        "Seconds, median": lambda arm: f"{arm.median_seconds:,.1f}",
    }
    of_pairs: dict[str, Callable[[Comparison], str | None]] = {
        "Correct": lambda pair: _points(pair.correct.difference),
        "Tasks gained and lost": lambda pair: _split(pair.correct),
        "Judge's score": lambda pair: _spanned(pair.score, 2) if pair.score else None,
        "Preferred by the judge": lambda pair: _points(pair.preferred.difference) if pair.preferred else None,
        "Pairs won and lost": lambda pair: _split(pair.preferred) if pair.preferred else None,
        "Tokens a task": lambda pair: _spanned(pair.tokens, 0),
        "Dollars for 1,000 answers": lambda pair: _spanned(pair.cost_usd, 2, 1000),
        "Seconds a task": lambda pair: _spanned(pair.seconds, 1),
    }
    found = [
        _grid("Each arm", figures.arms, "{}", of_arms),
        _grid("What reviewed memory changes", figures.against, "Against {}", of_pairs),
    ]
    if judge := figures.judge:
        counts = {
            "Chose the first answer in both orders": (judge.always_first, judge.pairs),
            "Chose the second answer in both orders": (judge.always_second, judge.pairs),
            "Chose the longer answer": (judge.longer_won, judge.decided),
            "Chose the longer of two that it scored alike": (judge.longer_won_alike, judge.decided_alike),
            "Chose a padded copy over its original": (judge.padding_won, judge.probes),
        }
        found.append(Grid("The judge", ["Pairs"], [(name, [f"{part} of {of}"]) for name, (part, of) in counts.items()]))
    return found if count else []


def _grid(title: str, by_arm: dict[str, T], heading: str, cells: dict[str, Callable[[T], str | None]]) -> Grid:
    rows = [(name, [cell(figure) or "" for figure in by_arm.values()]) for name, cell in cells.items()]
    return Grid(title, [heading.format(Arm(arm).label).capitalize() for arm in by_arm], [r for r in rows if any(r[1])])


def _points(estimate: Estimate) -> str:
    return _spanned(estimate, 0, 100, " points")


def _spanned(estimate: Estimate, digits: int, scale: int = 1, unit: str = "") -> str:
    def signed(number: float) -> str:
        return f"{number * scale:+,.{digits}f}" if round(number * scale, digits) else "0"

    if estimate.low is None or estimate.high is None:
        return f"{signed(estimate.value)}{unit}"
    return f"{signed(estimate.value)}{unit} ({signed(estimate.low)} to {signed(estimate.high)})"


def _split(tally: Tally) -> str:
    return f"{tally.gained} and {tally.lost} ({'p < 0.001' if tally.p < 0.001 else f'p = {tally.p:.3f}'})"


def shown(trial: Trial, tasks: Iterable[TrialTask], *, with_transcripts: bool) -> list[Shown]:
    """Returns finished tasks, with the texts of their answers only where those may be read."""
    erasures, found = taken_out(trial.store), []
    for task in readable(trial.store, tasks):
        answers = sorted(task.answers.all(), key=lambda answer: Arm.values.index(answer.arm))
        # Forgetting leaves the rows as they were, and so does an erasure under a legal hold.
        is_hidden = task.erasures != erasures
        for answer in answers:
            if is_hidden or (answer.arm == Arm.SEARCH and not with_transcripts):
                answer.text = answer.reason = ""
        found.append(Shown(task, answers))
    return found


def trial_json(trial: Trial) -> dict[str, Any]:
    names = ("id", "state", "error", "version", "budget", "model", "judge", "started_by")
    return {name: getattr(trial, name) for name in names} | {
        "tasks": trial.task_count,
        "profile": trial.profile.profile.name,
        "profile_edit": trial.profile.number,
        "deep": trial.is_deep,
        "started_at": trial.started_at.isoformat(),
        "finished_at": trial.finished_at and trial.finished_at.isoformat(),
    }


def report_json(trial: Trial, figures: Figures, tasks: Iterable[Shown]) -> dict[str, Any]:
    def answer_json(answer: TrialAnswer) -> dict[str, Any]:
        names = ("text", "outcome", "score", "reason", "notes", "entries", "input_tokens", "output_tokens", "seconds")
        more = {"correct": answer.is_correct, "used": answer.is_used, "cost_usd": float(answer.cost_usd)}
        return {name: getattr(answer, name) for name in names} | more

    results = [
        {"number": row.task.number, "question": row.task.question} | {a.arm: answer_json(a) for a in row.answers}
        for row in tasks
    ]
    return trial_json(trial) | {"figures": asdict(figures), "warnings": warnings(figures), "results": results}
