"""Large stores of made-up memory, for the benchmarks and for tests that count queries.

Django is imported inside the functions, because a benchmark chooses its data folder after it has imported this.
"""

import random
from dataclasses import replace
from datetime import timedelta
from itertools import count, product
from pathlib import Path

PER_PAGE, PER_SOURCE, PROJECTS = 20, 10, 15
SYLLABLES = ("ba", "de", "fi", "go", "ku", "la", "me", "ni", "po", "ra", "su", "ta", "ve", "wi", "zo", "han", "mor")
NAMES = ["".join(parts) for parts in product(SYLLABLES, repeat=3)]
THINGS = ("service", "queue", "cache", "importer", "gateway", "scheduler", "dashboard", "indexer", "mailer", "ledger")
SENTENCES = (
    ("fact", "The {name} {thing} listens on port {number}, behind the {other} proxy."),
    ("fact", "Logs of the {name} {thing} are kept for {number} days in the {other} bucket."),
    ("decision", "We chose {other} for the {name} {thing}, because it copes with {number} requests a second."),
    ("lesson", "The {name} {thing} fails to start unless `{other}.toml` sets `limit = {number}`."),
    ("procedure", "To roll back the {name} {thing}, run `{other}ctl undo --steps {number}` and check its health."),
    ("preference", "Keep changes to the {name} {thing} under {number} lines, and ask {other} to read them."),
)
PEOPLE = ("ada", "bo", "cy")


def build_store(name="default", *, entries=5000, versions=100, pending=1000, nights=14, seed=0):
    """Every entry has a source, a quote and an approved change, and was let in by one of `versions` versions.

    The pending changes come from `nights` further dreams. Of them 8% supersede, 4% conflict and 10% reinforce.
    Git is not written: `reviewapp.repository.projection.project(store)` does that.
    """
    from django.db import transaction

    from memoryapp.accounts.stores import ensure_store

    with transaction.atomic():
        builder = _Builder(ensure_store(name), seed)
        live = builder.approve(builder.claims(entries), versions)
        builder.propose(builder.claims(pending), live, nights)
    return builder.store


class _Builder:
    def __init__(self, store, seed):
        from django.utils import timezone

        self.store, self.random, self.now = store, random.Random(seed), timezone.now()
        self.numbers, self.pages = count(store.entries.count()), 0

    def claims(self, wanted):
        """New claims, each said in a turn of a stored source."""
        from memoryapp.core.entry_state import Citation, EntryState, Link
        from memoryapp.core.enums import Kind, Relation, Trust
        from memoryapp.models import Entry, Evidence, Source, Turn
        from memoryapp.rows.revisions import evidence_row

        ids = [entry.pk for entry in Entry.objects.bulk_create(Entry(store=self.store) for _ in range(wanted))]
        groups = [ids[at : at + PER_SOURCE] for at in range(0, wanted, PER_SOURCE)]
        sources = Source.objects.bulk_create(self._source(group) for group in groups)
        self.pages = self.pages or max(1, wanted // PER_PAGE)
        turns, claims = [], []
        for source, group in zip(sources, groups, strict=True):
            for at, entry_id in enumerate(group):
                number, (kind, sentence) = next(self.numbers), self.random.choice(SENTENCES)
                name, thing = NAMES[number * 7 % len(NAMES)], THINGS[number // len(NAMES) % len(THINGS)]
                other, topic = self.random.choice(NAMES), NAMES[self.random.randrange(self.pages) % len(NAMES)]
                text = sentence.format(name=name, thing=thing, other=other, number=self.random.randrange(2, 9000))
                lead = "One more thing before we go on. "
                turns += [self._turn(source, 2 * at, "human", lead + text), self._turn(source, 2 * at + 1, "agent")]
                cited = Citation(source.pk, 2 * at, len(lead), len(lead) + len(text), text, source.external_id)
                is_linked = claims and number % 10 == 0
                claims.append(
                    EntryState(
                        id=entry_id,
                        kind=Kind(kind),
                        text=text,
                        page=f"knowledge/{topic}.md",
                        observed_at=source.started_at,
                        trust=Trust.PERSON,
                        evidence=(cited,),
                        project=source.project,
                        person=source.person if kind == "preference" else "",
                        subject=f"{name} {thing}",
                        links=(Link(Relation.RELATED, self.random.choice(claims).id),) if is_linked else (),
                    )
                )
        Turn.objects.bulk_create(turns)
        rows = Evidence.objects.bulk_create(evidence_row(claim.evidence[0]) for claim in claims)
        pairs = zip(claims, rows, strict=True)
        return [replace(claim, evidence=(replace(claim.evidence[0], id=row.pk),)) for claim, row in pairs]

    def approve(self, claims, versions):
        from memoryapp.access.permissions import OPERATOR
        from memoryapp.access.seals import resealing
        from memoryapp.editing.commit import commit_version
        from memoryapp.rows.revisions import save_with_evidence
        from reviewapp.models import Change
        from reviewapp.review.standing import begin_approvals

        versions = min(versions, len(claims))
        for lots in _shares(_shares(claims, versions), min(versions, 30)):
            dream = self._dream([claim for lot in lots for claim in lot], days_ago=20)
            decided = {"state": "approved", "decided_by": OPERATOR.name, "decided_at": self.now}
            changes = [
                [(self._change(dream, "add", claim, version=version, **decided), claim) for claim in lot]
                for version, lot in enumerate(lots, self.store.version + 1)
            ]
            with resealing(self.store, dream.changes.all()):
                save_with_evidence(Change, [pair for lot in changes for pair in lot])
            for lot in changes:
                commit_version(
                    self.store,
                    actor=OPERATOR,
                    entries=[claim for _, claim in lot],
                    new_pages=[change.proposed_page for change, _ in lot],
                    change_ids=[change.pk for change, _ in lot],
                    source_ids=sorted({claim.sources[0] for _, claim in lot}),
                )
                begin_approvals(self.store, {change.pk: change.version for change, _ in lot})
        return claims

    def propose(self, claims, live, nights):
        from memoryapp.privacy.blocklist import fingerprint
        from memoryapp.rows.revisions import save_with_evidence
        from reviewapp.models import Change

        targets = self.random.sample(live, len(live))
        for night, lot in enumerate(_shares(claims, min(nights, len(claims)))):
            dream, pairs = self._dream(lot, days_ago=nights - night - 1), []
            for claim in lot:
                op = self.random.choices(("add", "supersede", "conflict", "reinforce"), (78, 8, 4, 10))[0]
                if op == "add" or not targets:
                    pairs.append((self._change(dream, "add", claim), claim))
                    continue
                target = targets.pop()
                fields = {"target_id": target.id, "target_fingerprint": fingerprint(self.store, target.text)}
                if op == "reinforce":
                    claim = replace(target, evidence=claim.evidence)
                else:
                    claim = replace(claim, page=target.page)
                    fields |= {"risk": "high", "risk_reason": "It changes an approved entry."}
                pairs.append((self._change(dream, op, claim, **fields), claim))
            save_with_evidence(Change, pairs)

    def _source(self, group):
        from memoryapp.models import Source

        name, turns = f"session-{group[0]}", 2 * len(group)
        return Source(
            store=self.store,
            format="native",
            external_id=name,
            identity=self.store.digest(name),
            is_published=True,
            title=f"Work on {self.random.choice(NAMES)}",
            project=NAMES[self.random.randrange(PROJECTS) * 300],
            person=self.random.choice(PEOPLE),
            started_at=self.now - timedelta(days=self.random.uniform(20, 80)),
            human_turns=len(group),
            **dict.fromkeys(("turn_count", "turns_read", "turns_taken"), turns),
        )

    def _turn(self, source, number, role, text="Understood. I will keep to that from here on."):
        from memoryapp.models import Turn

        speaker, digest = source.person if role == "human" else "", self.store.digest(role, text)
        return Turn(
            source=source, number=number, digest=digest, role=role, at=source.started_at, speaker=speaker, text=text
        )

    def _dream(self, claims, days_ago):
        from reviewapp.models import Reading

        at = self.now - timedelta(days=days_ago)
        dream = self.store.dreams.create(
            branch=f"dream/{at.date()}-{self.store.dreams.count() + 1}",
            state="done",
            analyzer="builtin",
            started_by="schedule",
            started_at=at,
            finished_at=at,
            base_version=self.store.version,
        )
        Reading.objects.bulk_create(
            Reading(dream=dream, source_id=source, first_turn=0, end_turn=2 * PER_SOURCE, state="read")
            for source in sorted({claim.sources[0] for claim in claims})
        )
        return dream

    def _change(self, dream, op, claim, **fields):
        from memoryapp.rows.revisions import content_fields
        from reviewapp.models import Change

        topic = Path(claim.page).stem
        named = {"page_name": topic.capitalize(), "page_description": f"Facts, decisions and lessons about {topic}"}
        fields = {"risk": "low", "value": self.random.random(), **named, **content_fields(claim), **fields}
        return Change(store=self.store, dream=dream, op=op, **fields)


def _shares(items, parts):
    return [items[len(items) * at // parts : len(items) * (at + 1) // parts] for at in range(parts)]
