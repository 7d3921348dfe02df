"""Takes an erasure's text out of the rows, in one transaction. What a legal hold covers is only hidden."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple

from django.db import transaction

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor
from memoryapp.access.seals import resealing_all
from memoryapp.core.enums import Kind, Status
from memoryapp.core.hashed_phrases import Finder, Mark, mark_of
from memoryapp.core.transcripts import Role
from memoryapp.db.jobs import Task, lock_store, take_over
from memoryapp.editing.commit import commit_version
from memoryapp.erasure import forks, masking, pages
from memoryapp.erasure.reach import Reach
from memoryapp.erasure.sources import drop_overtaken_values, remove_sources
from memoryapp.models import EntryRevision, Erasure, Job, PageRevision, Source, Turn, Version
from memoryapp.privacy.blocklist import Cause, unblock
from memoryapp.privacy.legal_holds import is_held
from memoryapp.privacy.text_registry import registry, strings_in, table_of, tables
from memoryapp.privacy.wording import absent, contents, is_distinctive, unsourced
from memoryapp.search import invalidation

WITHHELD = "erasure"  # the cause of a withholding
SOUGHT_TURNS, SOUGHT_WORDS = 200, 30  # of what people said in a removed source, the scan looks for this much
SHORTEST_NAME = 4  # bytes


def reach_of(erasure: Erasure) -> Reach:
    store = erasure.store
    marks = store.blocks.filter(cause=Cause.ERASED, cause_id=erasure.pk).values_list("length", "hint", "seal")
    names = erasure.rare_names.filter(is_taken=True).values_list("length", "hint", "seal")
    find = Finder(store.key, (Mark(*fields) for fields in (*marks, *names, *erasure.sought)))
    return Reach(store, find, erasure.entry_ids, erasure.source_ids, erasure.skipped_ids, forks.waiting(erasure))


def hide(erasure: Erasure, entry_ids: Iterable[int]) -> None:
    """Keeps just these entries from agents and models."""
    store, cause = erasure.store, {"cause": WITHHELD, "cause_id": erasure.pk}
    rows = store.withholdings.filter(**cause)
    rows.delete()
    rows.bulk_create(rows.model(store=store, entry_id=pk, **cause) for pk in entry_ids)
    # What a dream has read is void: its jobs can commit nothing, and start again from what is left.
    take_over(store.jobs.filter(task__in=(Task.ANALYZE, Task.ORGANIZE), state=Job.State.RUNNING))
    reach = reach_of(erasure)
    for step in registry().on_hiding:
        step(store, reach.find, [*reach.source_ids, *reach.fork_turns])


@transaction.atomic
def remove(erasure: Erasure) -> None:
    """Takes the erasure's text out of the rows. The caller holds the intake and repository locks."""
    store, actor = erasure.store, Actor(erasure.actor_kind, erasure.user)
    lock_store(store)
    reach = reach_of(erasure)
    erasure.is_held = reach.meets_a_hold
    if not is_held(store):
        with resealing_all(store):
            removed = _remove(erasure, reach)
            erasure.removed = dict(Counter(erasure.removed) + removed)
            if removed.keys() & {table_of(EntryRevision).place, table_of(PageRevision).place}:
                emptied = pages.emptied(store)
                made = commit_version(
                    store, actor=actor, revised_pages=emptied, cause=Version.Cause.ERASE, cause_id=erasure.pk
                )
                # People erase their own names.
                table_of(Version).scrub(store.versions.filter(pk=made.pk), reach.find)
        store.versions.update(commit="")  # Git is then built afresh
        invalidation.purge(store)
    hide(erasure, reach_of(erasure).touched if erasure.is_held else ())
    erasure.state = Erasure.State.UNDER_WAY
    erasure.save()
    record_event(store, "erasure.deferred" if erasure.is_held else "erasure.applied", actor=actor, erasure=erasure.pk)


def _remove(erasure: Erasure, reach: Reach) -> Counter[str]:
    if erasure.kind == Erasure.Kind.SECRET:
        return +masking.mask_secret(erasure.store, reach.find, {*reach.spared, *reach.skipped_ids}, erasure.pk)
    store, going = erasure.store, reach.going - reach.frozen
    reach.leave_spared()
    parts = [forks.split_off(store.sources.get(pk=pk), numbers) for pk, numbers in reach.fork_turns.items()]
    reach.source_ids, reach.fork_turns = [*reach.source_ids, *parts], {}
    names, sentences = _traces_of(reach, going)
    removed = Counter(entries=reach.latest_going.exclude(entry__in=reach.frozen & reach.going).count())
    for step in registry().before_entries_go:
        step(store, going)

    removed += masking.mask_quoted(store, going.intersection(erasure.entry_ids))
    unblock(store, [Cause.FORGOTTEN], going.intersection(erasure.entry_ids))  # the erasure has its own
    store.feedback.filter(entry__in=going).delete()
    for rows in contents(store):
        _, deleted = rows.filter(entry__in=going).delete()
        removed[table_of(rows.model).place] += deleted.get(rows.model._meta.label, 0)
        if reach.source_ids:
            sentences.update(drop_overtaken_values(rows, set(reach.source_ids)))
    revisions = EntryRevision.objects.filter(store=store)
    if sources := list(store.sources.filter(pk__in=reach.source_ids, turn_count__gt=0)):
        removed += remove_sources(store, sources, reach.resting_alone(revisions))
    store.sources.filter(pk__in=parts).delete()
    unopposed = revisions.filter(status=Status.CONFLICT).exclude(counterpart__in=revisions.values("entry"))
    unopposed.update(status=Status.ACTIVE, counterpart=None)
    removed[table_of(PageRevision).place] += pages.drop_unused(store)
    if erasure.kind == Erasure.Kind.STORE:
        removed += Counter({table.place: table.clear(table.rows(store)) for table in tables() if table.is_stores_own})
    removed += masking.mask_everywhere(store, reach.find, {*reach.spared, *reach.skipped_ids}, erasure.pk)
    if reach.skipped_ids:
        removed += masking.mask_beside_skipped(reach)

    # What stood only in the removed text can have been copied into a page's name, a saved case or the like.
    strays = unsourced(store, names | sentences)
    if strays & names:
        removed += masking.mask_names(store, Finder.of(store.key, strays & names), erasure.pk)
    if marks := [mark_of(store.key, text) for text in sorted(strays) if is_distinctive(text)]:
        # A hold may last long enough for other sessions to say the same, and those must not be taken on release.
        erasure.sought = [] if erasure.is_held else [astuple(mark) for mark in marks]
        removed += masking.mask_everywhere(store, Finder(store.key, marks), reach.spared, erasure.pk)
    if +removed:
        for table in tables():
            if table.is_cache:
                removed[table.place] += table.clear(table.rows(store, reach.spared))
    return +removed


def _traces_of(reach: Reach, going: set[int]) -> tuple[set[str], set[str]]:
    """Collects, from what is about to go, the words that names were made of, and its sentences."""
    store, whole = reach.store, reach.source_ids
    names, sentences, sources = set[str](), set[str](), set(whole)
    for rows in contents(store):
        for affected in (rows.filter(entry__in=going), reach.citing(rows)):
            columns = affected.values_list("evidence__source", "subject", "project", "kind", "text", "episodes")
            for source, subject, project, kind, *texts in columns:
                sources.add(source)
                names.update(re.findall(r"[^\W_]+", f"{subject} {project}"))
                sentences.update(strings_in(texts) if kind != Kind.SESSION else ())
    names = {name for name in names if len(name.encode()) >= SHORTEST_NAME}
    unsaid = absent(store, names, Source.objects.filter(pk__in=sources).values_list("title", "project"))
    names -= absent(store, unsaid, Turn.objects.filter(source__in=sources).values_list("text"))

    sentences.update(Source.objects.filter(pk__in=whole).values_list("title", flat=True))
    said = Turn.objects.filter(source__in=whole, role__in=(Role.HUMAN, Role.DOCUMENT)).order_by("number", "pk")
    sentences.update(" ".join(turn.text.split()[:SOUGHT_WORDS]) for turn in said[:SOUGHT_TURNS])
    return names, {text for text in sentences if is_distinctive(text)}
