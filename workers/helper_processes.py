"""Further processes that read a large dream's sources beside the command, since one keeps only one core busy."""

import os
import time

from django.db import connection
from django.db.models import F, Sum

from memoryapp.db.jobs import Task, due_jobs
from reviewapp.dreams.lifecycle import dream_jobs
from reviewapp.models import Dream, Reading
from reviewapp.spending.providers import BUILTIN
from workers.runner import run_job

MOST_READERS = 3  # each takes some 150 MB
TURNS_PER_READER = 2000  # fewer are read before it has started
PAUSE_SECONDS = 0.05


def readers_for(dream: Dream) -> int:
    if dream.analyzer != BUILTIN or connection.in_atomic_block:
        return 0
    waiting = dream.readings.filter(state=Reading.State.WAITING)
    turns = waiting.aggregate(turns=Sum(F("end_turn") - F("first_turn")))["turns"] or 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(0, min(MOST_READERS, cores - 1, turns // TURNS_PER_READER, waiting.count() - 1))


def read_along(dream: Dream) -> None:
    """Runs the dream's analyses from the last backwards, while the command starts at the first and organizes."""
    while True:
        due = (due_jobs() & dream_jobs(dream.store)).filter(task=Task.ANALYZE)
        if job_id := due.values_list("pk", flat=True).last():
            run_job(job_id)
        elif dream.readings.filter(state=Reading.State.WAITING).exists():
            time.sleep(PAUSE_SECONDS)
        else:
            return
