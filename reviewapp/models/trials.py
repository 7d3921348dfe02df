"""On/off trials: the same tasks, answered with no memory, with plain search and with reviewed memory."""

import secrets

from django.db import models
from django.utils import timezone

from memoryapp.models import ProfileEdit, Store


def new_run() -> str:
    return f"trial-{secrets.token_hex(8)}"


class Arm(models.TextChoices):
    NONE = "none", "No memory"
    SEARCH = "search", "Plain search"
    MEMORY = "memory", "Reviewed memory"


class Trial(models.Model):
    class State(models.TextChoices):
        RUNNING = "running"
        STOPPED = "stopped"  # by a person, a cap or the provider; it can be resumed
        DONE = "done"

    store = models.ForeignKey(Store, models.CASCADE, related_name="trials")
    run = models.CharField(max_length=64, default=new_run)  # its name in the ledger
    state = models.CharField(max_length=16, choices=State, default=State.RUNNING)
    error = models.TextField(default="")
    started_by = models.TextField(default="")
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    task_count = models.PositiveIntegerField()  # at the start; an erasure may take some

    # What is frozen.
    version = models.PositiveIntegerField()
    last_turn = models.BigIntegerField()  # the id of the newest turn that plain search reads
    profile = models.ForeignKey(ProfileEdit, models.CASCADE, related_name="+")
    budget = models.PositiveIntegerField()
    is_deep = models.BooleanField(default=False)
    model = models.CharField(max_length=200)
    judge = models.CharField(max_length=200, default="")  # empty if every task has exact checks
    answer_tokens = models.PositiveIntegerField()


class TrialTask(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        DONE = "done"
        SKIPPED = "skipped"  # it has erased words, or the judge gave no score

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="tasks")
    number = models.PositiveIntegerField()
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    question = models.TextField()
    project = models.TextField(default="")
    expect = models.JSONField(default=list)  # these three are as in a case, and are checked against the answer
    forbid = models.JSONField(default=list)
    words = models.JSONField(default=list)
    rubric = models.TextField(default="")
    reference = models.TextField(default="")
    # The ids of what its case was made from, and what it goes with.
    entry = models.BigIntegerField(null=True)
    source = models.BigIntegerField(null=True)
    erasures = models.PositiveIntegerField(default=0)  # how many the store had had when it was answered

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "number"], name="one_task_per_number")]

    @property
    def is_judged(self) -> bool:
        return not (self.expect or self.forbid)


class TrialAnswer(models.Model):
    task = models.ForeignKey(TrialTask, models.CASCADE, related_name="answers")
    arm = models.CharField(max_length=16, choices=Arm)
    outcome = models.CharField(max_length=16, default="")  # empty until the model has answered, or failed to
    text = models.TextField(default="")  # an erasure blanks it, and leaves the figures
    length = models.PositiveIntegerField(default=0)
    notes = models.PositiveIntegerField(default=0)  # how many the model was given
    entries = models.JSONField(default=list)  # the ids of those that are entries
    is_used = models.BooleanField(default=False)
    is_correct = models.BooleanField(null=True)
    score = models.PositiveSmallIntegerField(null=True)  # the judge's, from 1 to 5
    reason = models.TextField(default="")
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost_usd = models.DecimalField(max_digits=12, decimal_places=6, default=0)
    seconds = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "arm"], name="one_answer_per_arm")]

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class TrialVerdict(models.Model):
    """The judge's choice between the answer with reviewed memory and a rival, in one order."""

    PADDED = "padded"  # the rival that tests the judge: the same answer, said twice

    class Pick(models.TextChoices):
        FIRST = "first"
        SECOND = "second"
        TIE = "tie"

    task = models.ForeignKey(TrialTask, models.CASCADE, related_name="verdicts")
    rival = models.CharField(max_length=16)  # an arm, or PADDED
    is_rival_first = models.BooleanField()
    pick = models.CharField(max_length=16, choices=Pick)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task", "rival", "is_rival_first"], name="one_verdict_per_order")
        ]
