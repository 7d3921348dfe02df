"""Trials of memory, on and off."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memoryapp.core.errors import BadFile
from memoryapp.core.text import count
from reviewapp.project.commands.grammar import argument, command, flag, number, one_of, section
from reviewapp.project.commands.shared import progress, show, store_flag, store_of, warn

if TYPE_CHECKING:
    from memoryapp.models import Store
    from reviewapp.models.trials import Trial, TrialTask
    from reviewapp.trials import reports
    from reviewapp.trials.figures import Figures

OPTIONS = ("model", "judge", "profile", "version", "budget", "deep", "answer_tokens")


@command("Measure whether memory helps a model: start an on/off trial, read one, or list them.")
@one_of(
    argument("trial", type=number, nargs="?", metavar="ID", help="the trial to read"),
    argument("--tasks", type=Path, metavar="FILE", help="start one with the tasks in this JSON Lines or CSV"),
    flag("--cases", "start one with the saved cases"),
)
@section(
    "when starting",
    flag("--judged", "with --cases: the judge scores by the patterns' words"),
    argument("--model", metavar="NAME", help="answers in every arm (default: analyze_model)"),
    argument("--judge", metavar="NAME", help="scores tasks with no exact checks (default: organize_model)"),
    argument("--profile", metavar="NAME"),
    argument("--version", type=number, metavar="N", help="of memory (default: the newest)"),
    argument("--budget", type=number, metavar="CHARACTERS", help="of notes (default: the profile's)"),
    flag("--deep", "use deep recall"),
    argument("--answer-tokens", type=number, metavar="N", help="the most for an answer (default: 2000)"),
    flag("--no-wait", "leave it to the workers; also with --resume"),
)
@section(
    "with an ID",
    one_of(
        flag("--answers", "also show each task's answers"),
        flag("--stop"),
        flag("--resume", "go on from where it stopped"),
        flag("--save-failures", "save as cases what memory answered wrongly"),
    ),
)
def trial(args: Namespace) -> int:
    from django.conf import settings

    from reviewapp.models.trials import Trial, TrialTask
    from reviewapp.spending.prices import dollars
    from reviewapp.trials import reports
    from reviewapp.trials.figures import figures_of
    from reviewapp.trials.running import find_trial, resume_trial, start_trial, stop_trial

    options = {name: value for name in OPTIONS if (value := getattr(args, name)) is not None and value is not False}
    is_new = bool(args.tasks or args.cases)
    if options and not is_new:
        args.usage_error(f"--{next(iter(options)).replace('_', '-')} is for starting a trial, with --tasks or --cases")
    if args.judged and not args.cases:
        args.usage_error("--judged goes with --cases")
    if args.trial is None and (args.stop or args.resume or args.save_failures):
        args.usage_error("give the trial's ID")

    store = store_of(args)
    if is_new:
        found = start_trial(store, _tasks(args, store), actor=args.operator, **options)
        warn(f"Trial {found.pk} has started. It stops at {dollars(settings.CONFIG.dream_cap_usd)} (dream_cap_usd).")
    elif args.trial is None:
        return _list(args, store)
    else:
        found = find_trial(store, args.trial, actor=args.operator)
    if args.save_failures:
        return _save_failures(args, found)
    if args.stop:
        stop_trial(found, actor=args.operator)
    if args.resume:
        resume_trial(found, actor=args.operator)
    if waits := (is_new or args.resume) and not args.no_wait:
        _finish(args, found)

    figures = figures_of(found)
    done = found.tasks.filter(state=TrialTask.State.DONE).prefetch_related("answers").order_by("number")
    tasks = reports.shown(found, done, with_transcripts=True)
    lines = [*_answers(tasks if args.answers else []), *_report(args, found, figures)]
    show(args, reports.report_json(found, figures, tasks), lines)
    if found.error:
        warn(f"dreamdesk: trial {found.pk} stopped: {found.error}")
    return int(bool(waits) and found.state != Trial.State.DONE)


def _tasks(args: Namespace, store: Store) -> list[TrialTask]:
    from reviewapp.trials.tasks import tasks_from_cases

    if args.cases:
        return tasks_from_cases(store, judged=args.judged)
    from reviewapp.trials.files import read_tasks

    try:
        with args.tasks.open("rb") as stream:
            return read_tasks(store, stream)
    except BadFile as error:
        raise BadFile(f"{args.tasks}: {error}") from None


def _finish(args: Namespace, trial: Trial) -> None:
    from reviewapp.trials.running import stop_trial
    from workers.trial_runner import finish_trial

    try:
        finish_trial(trial, lambda done: progress(f"Done {done} of {count(trial.task_count, 'task')}"))
    except KeyboardInterrupt:
        stop_trial(trial, actor=args.operator)  # or a worker would go on spending
        warn(f"Go on with: dreamdesk trial {trial.pk} --resume{store_flag(args)}")
        raise
    progress("")


def _list(args: Namespace, store: Store) -> int:
    from reviewapp.trials import reports

    trials = list(store.trials.select_related("profile__profile").order_by("pk"))
    lines = [
        f"{trial.pk:>4}  {trial.started_at.astimezone(store.tzinfo):%Y-%m-%d %H:%M}  {trial.state:<8}"
        f" {count(trial.task_count, 'task')}, version {trial.version}, {trial.model}"
        for trial in trials
    ]
    show(args, list(map(reports.trial_json, trials)), lines or ["No trials yet. Start one with --cases or --tasks."])
    return 0


def _save_failures(args: Namespace, trial: Trial) -> int:
    from reviewapp.trials.tasks import failures, save_as_cases

    failed = failures(trial)
    checked = [task for task in failed if not task.is_judged]
    new, judged = save_as_cases(trial.store, checked, actor=args.operator), len(failed) - len(checked)
    lines = [f"{count(len(failed), 'task')} failed with reviewed memory. Saved {count(new, 'new case')}."]
    lines += [f"A case needs a pattern, which {judged} of them lack. Give those one on the trial's page."] * bool(
        judged
    )
    show(args, {"failed": len(failed), "saved": new, "without_checks": judged}, lines)
    return 0


def _answers(tasks: list[reports.Shown]) -> Iterator[str]:
    for shown in tasks:
        yield f"{shown.task.number}. {shown.task.question}"
        for answer in shown.answers:
            text = " ".join(answer.text.split()) or ("(removed)" if answer.length else f"(none: {answer.outcome})")
            yield f"   {answer.get_arm_display():<16} {'right' if answer.is_correct else 'WRONG'}  {text}"
        yield ""


def _report(args: Namespace, trial: Trial, figures: Figures) -> Iterator[str]:
    from reviewapp.models.trials import Trial
    from reviewapp.trials import reports

    yield f"Trial {trial.pk}, {trial.state}: {figures.scored} of {count(trial.task_count, 'task')} scored."
    yield (
        f"Model {trial.model}{trial.judge and f', judged by {trial.judge}'}; version {trial.version}; profile"
        f" {trial.profile.profile.name}; budget {trial.budget}{'; deep recall' * trial.is_deep}."
    )
    for grid in reports.grids(figures):
        rows = [[grid.title, *grid.columns], *([f"  {name}", *cells] for name, cells in grid.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield ""
        yield from ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    if figures.scored:
        yield f"\nRanges are 95% confidence intervals. In all it cost ${figures.cost_usd:,.4f}."
    yield from reports.findings(figures)
    yield from (f"Warning: {text}" for text in reports.warnings(figures).values())
    if trial.state != Trial.State.DONE:
        yield f"To finish it here: dreamdesk trial {trial.pk} --resume{store_flag(args)}"
