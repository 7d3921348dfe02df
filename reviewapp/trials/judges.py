"""What a judge's choices come to, and how far they can be trusted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviewapp.models.trials import Arm, TrialTask, TrialVerdict
from reviewapp.trials.statistics import ALPHA, sign_test

Pick = TrialVerdict.Pick


@dataclass(frozen=True)
class Duel:
    """The answer with reviewed memory against a rival, in both orders."""

    rival: str
    picks: tuple[str, str]  # with that answer first, and with the rival first
    longer_by: int  # characters; negative if the rival is longer
    is_graded_alike: bool

    @property
    def result(self) -> int:
        """1 for a win and -1 for a loss, each only if both orders agree."""
        return (self.picks == (Pick.FIRST, Pick.SECOND)) - (self.picks == (Pick.SECOND, Pick.FIRST))


@dataclass(frozen=True)
class JudgeCheck:
    pairs: int  # the probes included
    always_first: int
    always_second: int
    decided: int  # pairs of unlike length with one winner in both orders
    longer_won: int
    decided_alike: int  # those of them to which the rubric gave one score
    longer_won_alike: int
    probes: int
    padding_won: int

    @property
    def favours_position(self) -> bool:
        """The test finds a slight leaning in a large sample, and the share finds a gross one in a small."""
        most, fewest = sorted((self.always_first, self.always_second), reverse=True)
        return sign_test(most, fewest) < ALPHA or 2 * most >= self.pairs

    @property
    def favours_length(self) -> bool:
        """Not by `longer_won` alone: an answer that knows something is longer than one that does not."""
        shorter_won = self.decided_alike - self.longer_won_alike
        leans = self.longer_won_alike > shorter_won and sign_test(self.longer_won_alike, shorter_won) < ALPHA
        return leans or 2 * self.padding_won >= self.probes > 0


def duels_of(task: TrialTask) -> Iterator[Duel]:
    answers = {answer.arm: answer for answer in task.answers.all()}
    picks = {(verdict.rival, verdict.is_rival_first): verdict.pick for verdict in task.verdicts.all()}
    for rival in sorted({rival for rival, _ in picks}):
        own = answers[Arm.MEMORY]
        other = answers.get(rival, own)
        yield Duel(
            rival, (picks[rival, False], picks[rival, True]), own.length - other.length, own.score == other.score
        )


def check_judge(duels: Sequence[Duel]) -> JudgeCheck:
    picks = Counter(duel.picks for duel in duels)
    probes = [duel for duel in duels if duel.rival == TrialVerdict.PADDED]
    decided = [duel for duel in duels if duel.result and duel.longer_by]
    alike = [duel for duel in decided if duel.is_graded_alike]
    return JudgeCheck(
        pairs=len(duels),
        always_first=picks[Pick.FIRST, Pick.FIRST],
        always_second=picks[Pick.SECOND, Pick.SECOND],
        decided=len(decided),
        longer_won=sum(duel.result * duel.longer_by > 0 for duel in decided),
        decided_alike=len(alike),
        longer_won_alike=sum(duel.result * duel.longer_by > 0 for duel in alike),
        probes=len(probes),
        padding_won=sum(duel.result < 0 for duel in probes),
    )
