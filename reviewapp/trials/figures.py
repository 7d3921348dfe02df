"""A trial's figures. Only tasks that all three arms have finished count, so every difference is paired."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from django.db.models import Prefetch

from memoryapp.models import Store
from reviewapp.cases.patterns import spellings
from reviewapp.models.spending import ModelCall
from reviewapp.models.trials import Arm, Trial, TrialAnswer, TrialTask
from reviewapp.spending.estimates import total_cost
from reviewapp.trials.judges import Duel, JudgeCheck, check_judge, duels_of
from reviewapp.trials.statistics import ALPHA, Estimate, paired_means, paired_shares, share, sign_test

BASELINES = (Arm.NONE, Arm.SEARCH)
SENTENCE = 6  # words


@dataclass(frozen=True)
class ArmFigures:
    """Tokens, cost, length and score are means for a task."""

    correct: int
    share: Estimate
    unanswered: int
    with_notes: int
    used_notes: int
    input_tokens: float
    output_tokens: float
    cost_usd: float
    median_seconds: float
    characters: float
    score: float | None


@dataclass(frozen=True)
class Tally:
    """Tasks on which reviewed memory did better and worse than a baseline."""

    gained: int
    lost: int
    total: int
    difference: Estimate
    p: float

    @classmethod
    def of(cls, results: Sequence[int]) -> "Tally":
        gained, lost, total = results.count(1), results.count(-1), len(results)
        return cls(gained, lost, total, paired_shares(gained, lost, total), sign_test(gained, lost))

    @property
    def sign(self) -> int:
        """The exact test must agree, since the interval alone would call four tasks of four a gain."""
        return self.difference.sign if self.p < ALPHA else 0


@dataclass(frozen=True)
class Comparison:
    """Reviewed memory less a baseline."""

    correct: Tally
    tokens: Estimate
    cost_usd: Estimate
    seconds: Estimate
    score: Estimate | None
    preferred: Tally | None


@dataclass(frozen=True)
class Figures:
    scored: int
    judged: int
    unguided: int  # judged with neither rubric nor reference
    verbatim: int  # checked for a whole sentence
    waiting: int
    left_out: int
    cost_usd: float  # of every request, with retries and the judge's
    judge_cost_usd: float
    arms: dict[str, ArmFigures]
    against: dict[str, Comparison]
    judge: JudgeCheck | None


@dataclass(frozen=True)
class Saving:
    trial: Trial
    tasks: int
    tokens: Estimate  # saved on a question, against plain search; negative where memory took more
    share: float  # of plain search's tokens
    correct: Estimate  # the difference in the share of correct answers, at which it came


def figures_of(trial: Trial) -> Figures:
    rows = Prefetch("answers", TrialAnswer.objects.defer("text", "reason", "entries"))
    tasks = list(trial.tasks.filter(state=TrialTask.State.DONE).prefetch_related(rows, "verdicts").order_by("number"))
    answers = {
        arm: [answer for task in tasks for answer in task.answers.all() if answer.arm == arm] for arm in Arm.values
    }
    duels = [duel for task in tasks for duel in duels_of(task)]
    calls, waiting = ModelCall.objects.filter(run=trial.run), trial.tasks.filter(state=TrialTask.State.WAITING).count()
    return Figures(
        scored=len(tasks),
        judged=sum(task.is_judged for task in tasks),
        unguided=sum(task.is_judged and not (task.rubric or task.reference) for task in tasks),
        verbatim=sum(any(map(_is_sentence, task.expect)) for task in tasks),
        waiting=waiting,
        left_out=trial.task_count - len(tasks) - waiting,
        cost_usd=float(total_cost(calls)),
        judge_cost_usd=float(total_cost(calls.filter(model=trial.judge))),
        arms={arm: _arm(given) for arm, given in answers.items() if tasks},
        against={
            arm.value: _compared(answers[Arm.MEMORY], answers[arm], [duel for duel in duels if duel.rival == arm])
            for arm in BASELINES
            if tasks
        },
        judge=check_judge(duels) if duels else None,
    )


def measured_saving(store: Store) -> Saving | None:
    """Returns the tokens saved over plain search in the newest finished trial, if its interval shows a saving."""
    trial = store.trials.filter(state=Trial.State.DONE).order_by("pk").last()
    if not trial or not (figures := figures_of(trial)).scored:
        return None
    compared, search = figures.against[Arm.SEARCH], figures.arms[Arm.SEARCH]
    more = compared.tokens
    if more.low is None or more.high is None or more.sign >= 0:
        return None
    part = -more.value / (search.input_tokens + search.output_tokens)
    saved = Estimate(-more.value, -more.high, -more.low)
    return Saving(trial, figures.scored, saved, part, compared.correct.difference)


def _arm(answers: Sequence[TrialAnswer]) -> ArmFigures:
    correct = sum(bool(answer.is_correct) for answer in answers)
    scores = [answer.score for answer in answers if answer.score is not None]
    return ArmFigures(
        correct=correct,
        share=share(correct, len(answers)),
        unanswered=sum(not answer.length for answer in answers),
        with_notes=sum(answer.notes > 0 for answer in answers),
        used_notes=sum(answer.is_used for answer in answers),
        input_tokens=fmean(answer.input_tokens for answer in answers),
        output_tokens=fmean(answer.output_tokens for answer in answers),
        cost_usd=fmean(answer.cost_usd for answer in answers),
        median_seconds=median(answer.seconds for answer in answers),
        characters=fmean(answer.length for answer in answers),
        score=fmean(scores) if scores else None,
    )


def _compared(memory: Sequence[TrialAnswer], baseline: Sequence[TrialAnswer], duels: Sequence[Duel]) -> Comparison:
    pairs = list(zip(memory, baseline, strict=True))

    def mean_difference(measure: Callable[[TrialAnswer], float]) -> Estimate:
        return paired_means([round(measure(own) - measure(other), 9) for own, other in pairs])

    scores = [own.score - other.score for own, other in pairs if own.score and other.score]
    return Comparison(
        correct=Tally.of([bool(own.is_correct) - bool(other.is_correct) for own, other in pairs]),
        tokens=mean_difference(lambda answer: answer.tokens),
        cost_usd=mean_difference(lambda answer: float(answer.cost_usd)),
        seconds=mean_difference(lambda answer: answer.seconds),
        score=paired_means(scores) if scores else None,
        preferred=Tally.of([duel.result for duel in duels]) if duels else None,
    )


def _is_sentence(pattern: str) -> bool:
    return any(len(words.split()) >= SENTENCE for words in spellings(pattern))
