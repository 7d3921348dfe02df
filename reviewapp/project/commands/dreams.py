"""Dreaming now."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memoryapp.core.text import count
from reviewapp.project.commands.grammar import command, flag
from reviewapp.project.commands.shared import progress, show, store_flag, store_of, warn

if TYPE_CHECKING:
    from memoryapp.models import Store
    from reviewapp.models import Dream


@command("Dream now over all unread sources, and wait.")
@flag("--again", "also read what was read before, and propose what is new")
@flag("--dry-run", "only say how much would be read, and at what cost")
def dream(args: Namespace) -> int:
    from reviewapp.dreams.lifecycle import to_read
    from reviewapp.spending.estimates import estimate_sources
    from reviewapp.spending.providers import BUILTIN

    store = store_of(args)
    estimate = estimate_sources(to_read(store, args.operator, again=args.again), again=args.again)
    if args.dry_run:
        show(args, estimate.as_json(), [f"It would read {count(estimate.sources, 'source')}.", str(estimate)])
        return 0
    if estimate.sources and estimate.provider != BUILTIN:
        warn(str(estimate))
    return dream_now(args, store)


def dream_now(args: Namespace, store: Store) -> int:
    """Dreams with progress, reports on it, and returns the exit status."""
    from reviewapp.auditing.json_shapes import dream_json
    from reviewapp.dreams.lifecycle import kept_nothing, parked, start_dream
    from reviewapp.dreams.without_model import ran_without_model
    from reviewapp.project.children import readers
    from reviewapp.repository.projection import project
    from workers.helper_processes import readers_for
    from workers.runner import finish_dream

    started = start_dream(store, actor=args.operator, again=args.again)
    if started:
        with readers(started.pk, readers_for(started)):
            finish_dream(started, lambda done, total: progress(f"Read {done} of {count(total, 'source')}"))
        progress("")
    project(store)
    result = dream_json(started)
    has_faults = bool(started and warn_of_faults(started))
    result |= {
        "kept_nothing": bool(started and kept_nothing(started)),
        "without_model": bool(started and ran_without_model(started)),
        "parked": [source.pk for source in parked(store)],
    }
    show(args, result, report(args, started) if started else _idle(args, store))
    return int(has_faults)


def _idle(args: Namespace, store: Store) -> Iterator[str]:
    from django.conf import settings

    from reviewapp.dreams.without_model import read_without_model
    from reviewapp.spending.providers import BUILTIN

    yield "Nothing is unread, so there is nothing to dream about. `dreamdesk ingest PATH` hands sessions in."
    if settings.CONFIG.model_provider != BUILTIN and (missed := read_without_model(store).count()):
        yield f"{count(missed, 'session')} had no model. `dreamdesk dream --again{store_flag(args)}` reads all again."


def warn_of_faults(dream: Dream) -> bool:
    """Prints what went wrong in a dream, and tells whether anything did."""
    problems = list(_problems(dream))
    for problem in problems:
        warn(f"dreamdesk: {problem}")
    return bool(problems)


def waiting_lines(args: Namespace, store: Store) -> list[str]:
    from reviewapp.dreams.handoff import waiting_words

    answering = f"dreamdesk answer ID{store_flag(args)}"
    return [
        waiting_words(store),
        f"Next: dreamdesk prompts --list{store_flag(args)}, and {answering} for each.",
        "An agent's session that runs these is kept out of memory.",
    ]


def _problems(dream: Dream) -> Iterator[str]:
    from reviewapp.dreams.pauses import why_paused
    from reviewapp.models import Reading

    for reading in dream.readings.filter(state=Reading.State.FAILED).select_related("source").order_by("source"):
        note = " It is parked: nights pass it over until `dreamdesk dream` has read it." * reading.source.is_parked
        yield f"source {reading.source_id} stays unread: {reading.error}{note}"
    if pause := why_paused(dream):
        yield f"the dream is paused: {pause}"
    if dream.error:
        yield f"the dream failed: {dream.error}"
        return
    for error, number in Counter(
        dream.readings.filter(state=Reading.State.SKIPPED).values_list("error", flat=True)
    ).items():
        yield f"{count(number, 'source')} {'was' if number == 1 else 'were'} not read: {error}"


def report(args: Namespace, dream: Dream) -> Iterator[str]:
    from reviewapp.dreams.handoff import is_waiting
    from reviewapp.dreams.lifecycle import kept_nothing
    from reviewapp.dreams.pauses import why_paused
    from reviewapp.dreams.teaching import how_taught
    from reviewapp.dreams.without_model import without_model
    from reviewapp.models import Reading
    from reviewapp.spending.prices import dollars

    if is_waiting(dream):
        yield from waiting_lines(args, dream.store)
        return
    sources, changes = dream.readings.filter(state=Reading.State.READ).count(), dream.count_changes()
    if why_paused(dream):
        planned = count(dream.readings.count(), "source")
        yield f"Read {sources} of {planned}, and proposed {count(changes, 'change')} so far."
        yield f"The next night goes on from there, and so does `dreamdesk dream{store_flag(args)}`."
        return
    if not sources and not changes and (dream.error or dream.readings.exists()):
        yield "Nothing was proposed, and every source stays unread."
        return
    yield f"Read {count(sources, 'source')}, and proposed {count(changes, 'change')}."
    if kept_nothing(dream):
        yield f"Nothing {'new' if dream.is_again else 'in them'} seemed worth keeping as a claim."
    yield from (f"Dropped {count(number, 'claim')}: {reason}." for reason, number in dream.dropped.items())
    if taught := how_taught(dream):
        yield taught
    if dream.cost_usd:
        yield f"Cost: {dollars(dream.cost_usd)}"
    yield f"Branch: {dream.branch}"
    if changes:
        yield f"Next: dreamdesk changes{store_flag(args)}, or review in the console."
    if notice := without_model(dream):
        yield notice
