"""Has a batch judged, by the built-in judge or by the dream's model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from memoryapp.core.entry_state import EntryState
from memoryapp.core.text import shorten
from memoryapp.core.transcripts import MEMORY_MARKER, UNSAID
from memoryapp.db.jobs import Lease
from memoryapp.models import Source, Store, Turn
from memoryapp.privacy.blocklist import masker
from memoryapp.search.embeddings import embedder
from memoryapp.search.vectors import vectors_for
from reviewapp.models import Dream
from reviewapp.spending.providers import BUILTIN
from workers.claims.claim import Hints
from workers.claims.judge_contract import Docket, Statement
from workers.judge import judge as builtin
from workers.organizer.load import Known
from workers.organizer.verdicts import Findings, Hearing

AROUND = 1  # turns
LONGEST_TURN = 300


def have_judged(dream: Dream, claims: Mapping[EntryState, Hints], known: Known, lease: Lease) -> Findings:
    hearing = Hearing(claims, known.all_slots, known.rejected.values())
    if not hearing.has_claims:
        return Findings()
    model = embedder()
    docket = hearing.docket(known.pages, partial(vectors_for, dream.store), bool(model and model.is_multilingual))
    if dream.analyzer == BUILTIN:
        return hearing.findings(docket, builtin.judge(docket))
    from workers.llm.judging import judge_for  # loads pydantic

    # An erasure takes the job over, so the lease shows whether what was loaded may still be sent.
    judge = judge_for(dream, lease.check)
    return hearing.findings(docket, judge(_for_a_model(dream.store, docket, hearing.entries)))


def _for_a_model(store: Store, docket: Docket, entries: Sequence[EntryState]) -> Docket:
    """Adds the turns around each statement, and masks what was erased."""
    mask, statements = masker(store), list(docket.statements)
    titles = dict(Source.objects.filter(store=store).values_list("pk", "title"))
    for index in {at for case in docket.cases for at in (case.claim, *case.candidates)}:
        statements[index] = _in_context(statements[index], entries[index], titles)
        if mask:
            statement = statements[index]
            names = ("text", "subject", "attribute", "person", "title", "context")
            masked = dict(zip(names, mask.mask_all([getattr(statement, name) for name in names]), strict=True))
            statements[index] = replace(statement, episodes=tuple(mask.mask_all(statement.episodes)), **masked)  # type: ignore[arg-type]
    topics = [replace(topic, name=mask(topic.name)) for topic in docket.topics]
    return replace(docket, statements=statements, topics=topics)


def _in_context(statement: Statement, entry: EntryState, titles: Mapping[int, str]) -> Statement:
    cited = entry.main_quote
    near = Turn.objects.filter(source=cited.source, source__is_incognito=False)
    near = near.filter(number__range=(cited.turn - AROUND, cited.turn + AROUND)).exclude(role__in=UNSAID)
    lines = []
    for number, role, text in near.order_by("number").values_list("number", "role", "text"):
        start = max(0, cited.start - LONGEST_TURN // 3) if number == cited.turn else 0
        if MEMORY_MARKER not in text:
            lines.append(f"{role}: {shorten(' '.join(text[start : start + 2 * LONGEST_TURN].split()), LONGEST_TURN)}")
    return replace(statement, title=titles.get(cited.source, ""), context="\n".join(lines))
