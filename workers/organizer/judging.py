"""Has a batch judged, by the built-in judge or by the dream's model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from memoryapp.core.entry_state import EntryState
from memoryapp.core.text import shorten
from memoryapp.core.transcripts import MEMORY_MARKER, UNSAID
from memoryapp.db.jobs import Lease
from memoryapp.models import Store, Turn
from memoryapp.privacy.blocklist import masker
from memoryapp.search.embeddings import embedder
from memoryapp.search.vectors import vectors_for
from reviewapp.models import Dream
from reviewapp.spending.providers import BUILTIN
from workers.claims.claim import Hints
from workers.claims.judge_contract import Docket
from workers.judge import judge as builtin
from workers.organizer.judge_limits import tells_of_change
from workers.organizer.load import Known
from workers.organizer.verdicts import Findings, Hearing

BEFORE = 1  # turns
LONGEST_TURN = 300


def have_judged(dream: Dream, claims: Mapping[EntryState, Hints], known: Known, lease: Lease) -> Findings:
    hearing = Hearing(claims, known.all_slots, known.rejected.values())
    if not hearing.has_claims:
        return Findings()
    model = embedder()
    embed, is_multilingual = partial(vectors_for, dream.store), bool(model and model.is_multilingual)
    docket = hearing.docket(known.pages, embed, is_multilingual, for_model=dream.analyzer != BUILTIN)
    if dream.analyzer == BUILTIN:
        return hearing.findings(docket, builtin.judge(docket), is_by_model=False)
    from workers.llm.judging import judge_for  # loads pydantic

    # An erasure takes the job over, so the lease shows whether what was loaded may still be sent.
    judge = judge_for(dream, lease.check)
    return hearing.findings(docket, judge(_for_a_model(dream.store, docket, hearing.entries)), is_by_model=True)


def _for_a_model(store: Store, docket: Docket, entries: Sequence[EntryState]) -> Docket:
    """Adds the turns behind each claim that tells of a change or is hearsay, and masks what was erased."""
    mask, statements = masker(store), list(docket.statements)
    for case in docket.cases:
        claim = statements[case.claim]
        if case.candidates and (claim.hints.is_tentative or tells_of_change(entries[case.claim], claim.hints)):
            statements[case.claim] = replace(claim, context=_context(entries[case.claim]))
    for index in {at for case in docket.cases for at in (case.claim, *case.candidates)} if mask else ():
        statement, names = statements[index], ("text", "subject", "attribute", "person", "context")
        masked = dict(zip(names, mask.mask_all([getattr(statement, name) for name in names]), strict=True))
        statements[index] = replace(statement, **masked)  # type: ignore[arg-type]
    topics = [replace(topic, name=mask(topic.name)) for topic in docket.topics]
    return replace(docket, statements=statements, topics=topics)


def _context(entry: EntryState) -> str:
    cited = entry.main_quote
    near = Turn.objects.filter(source=cited.source, source__is_incognito=False)
    near = near.filter(number__range=(cited.turn - BEFORE, cited.turn)).exclude(role__in=UNSAID)
    lines = []
    for number, role, text in near.order_by("number").values_list("number", "role", "text"):
        start = max(0, cited.start - LONGEST_TURN // 3) if number == cited.turn else 0
        if MEMORY_MARKER not in text:
            lines.append(f"{role}: {shorten(' '.join(text[start : start + 2 * LONGEST_TURN].split()), LONGEST_TURN)}")
    return "\n".join(lines)
