"""Findings that were paid for, and that a cap or a usage limit kept from being judged."""

from django.db.models import F

from reviewapp.models import Dream, Reading

COPIED = ("source_id", "first_turn", "end_turn", "findings", "dropped", "model", "prompt_version", "left_out")


def take_over_findings(dream: Dream) -> None:
    """Gives a dream those of earlier ones as read, so that no model reads their sources again.

    A source that has grown is read anew, and so are all once anything has been erased, which may have masked a claim.
    """
    store = dream.store
    left = Reading.objects.filter(dream__store=store, state=Reading.State.SKIPPED, is_settled=True).exclude(findings=[])
    usable = left.filter(end_turn=F("source__turn_count"), source__is_incognito=False)
    if erased_at := store.erasures.order_by("pk").values_list("requested_at", flat=True).last():
        usable = usable.filter(dream__started_at__gt=erased_at)
    rows = {row["source_id"]: row for row in usable.order_by("pk").values(*COPIED)}
    dream.readings.filter(source__in=rows, state=Reading.State.SKIPPED).delete()
    own = set(dream.readings.values_list("source", flat=True))
    Reading.objects.bulk_create(
        Reading(dream=dream, state=Reading.State.READ, **row) for source, row in rows.items() if source not in own
    )
    left.update(findings=[])
