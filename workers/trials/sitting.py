"""One attempt at one task: how its requests are sent and booked, and when its work is void."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memoryapp.db.jobs import Lease, lock_store
from reviewapp.models.spending import ModelCall
from reviewapp.models.trials import Trial, TrialAnswer, TrialTask
from reviewapp.spending.caps import Account
from reviewapp.spending.prices import Usage
from reviewapp.spending.providers import ModelRole
from reviewapp.trials.tasks import taken_out
from workers.llm.asking import Asker, ModelFailed
from workers.llm.clients import sender_for
from workers.llm.wire import Ending
from workers.prompts import Prompt, R

OWN_FAULTS = (Ending.INVALID, Ending.TRUNCATED, Ending.REFUSED)  # the model's, and so part of what is measured


class Interrupted(Exception):
    """The trial was stopped, or an erasure may have taken what this attempt has read."""


class NoReply(Exception):
    """The model was reached, and gave nothing usable. The argument is how it ended."""


@dataclass(frozen=True)
class _Metered(Account):
    """Writes an answer's figures in the transaction that saves its reply, so that a crash cannot part them."""

    answer: QuerySet[TrialAnswer] | None = None
    endings: list[str] = field(default_factory=list)

    def settle(self, call: ModelCall, outcome: str, usage: Usage, cost: Decimal) -> None:
        seconds = (timezone.now() - call.at).total_seconds()
        lock_store(self.store)  # first, as an erasure does
        super().settle(call, outcome, usage, cost)
        self.endings.append(outcome)
        if self.answer is not None:
            self.answer.update(input_tokens=usage.all_input, output_tokens=usage.output, cost_usd=cost, seconds=seconds)


class Sitting:
    """Asks and saves for one task. Make it before reading any text that it will send, so that it sees erasures."""

    def __init__(self, lease: Lease, task: TrialTask) -> None:
        self.lease, self.task, self.trial, self.store = lease, task, task.trial, lease.job.store
        self.erasures = taken_out(self.store)

    def ask(
        self,
        model: str,
        prompt: Prompt[R],
        data: str,
        *,
        step: str,
        reply_tokens: int,
        answer: TrialAnswer | None = None,
        objection: Callable[[R], str] = lambda reply: "",
    ) -> R:
        row = TrialAnswer.objects.filter(pk=answer.pk) if answer else None
        account, role = _Metered(self.store, self.trial.run, answer=row), ModelRole.ANALYZE
        asker = Asker(account, self._before_sending)
        asker.provider = replace(asker.provider, models={role: (model,)})  # no fallback: arms share one model
        sender_for(asker.provider)  # loads the SDK now, or that would be timed as latency
        # A saved reply serves this step alone, so that each arm and each trial is measured for itself.
        key = f"{self.trial.run} {self.task.number} {self.erasures} {step}\n{data}"
        try:
            return asker.ask(role, prompt, data, key=key, reply_tokens=reply_tokens, objection=objection).reply
        except ModelFailed:
            if account.endings[-1] in OWN_FAULTS:
                raise NoReply(account.endings[-1]) from None
            raise

    @contextmanager
    def saving(self) -> Iterator[None]:
        with transaction.atomic():
            lock_store(self.store)
            self._check()
            yield

    def _before_sending(self) -> None:
        self._check()
        if not Trial.objects.filter(pk=self.trial.pk, state=Trial.State.RUNNING).exists():
            raise Interrupted

    def _check(self) -> None:
        self.lease.check()
        if taken_out(self.store) != self.erasures or not TrialTask.objects.filter(pk=self.task.pk).exists():
            raise Interrupted
