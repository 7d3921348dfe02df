"""What holds for one night: the caps on a program's requests and tokens, and a provider's own usage limit."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db.models import Count, F, QuerySet, Sum
from django.utils import timezone

from memoryapp.access.permissions import SCHEDULE
from reviewapp.models import Dream
from reviewapp.models.spending import ModelCall
from reviewapp.spending.providers import PROGRAMS, NotNow, Provider

LIMITED = "limited"  # in the ledger, the outcome of a request that met the provider's limit
ORGANIZERS_PART = 5  # analysis leaves a fifth of each cap, since claims that cannot be organized are of no use


class UsedUp(NotNow):
    """Nothing more can be asked tonight."""


@dataclass(frozen=True)
class NightUse:
    requests: int
    tokens: int

    def __str__(self) -> str:
        config = settings.CONFIG
        requests = f"{self.requests:,} of {config.nightly_requests:,} requests"
        return f"Tonight {requests} and {self.tokens:,} of {config.nightly_tokens:,} tokens are used."


def night_start() -> datetime:
    """Returns the last `dream_time`. It is the installation's, so that all stores count the same night."""
    now = timezone.now().astimezone(ZoneInfo(settings.CONFIG.zone))
    today = datetime.combine(now.date(), settings.CONFIG.dream_time, now.tzinfo)
    return today if today <= now else today - timedelta(days=1)


def night_use(provider: Provider) -> NightUse:
    """Sums a program's night over all stores. Requests that are still out count at their most."""
    return _use(_tonight(provider))


def has_room_tonight(provider: Provider, tokens: int, *, is_analysis: bool) -> bool:
    """Tells whether a request fits now. Raises if it will not, even once those that are out have ended."""
    if provider.name not in PROGRAMS:
        return True
    config, calls = settings.CONFIG, _tonight(provider)
    most_requests, most_tokens = (
        cap - cap // ORGANIZERS_PART * is_analysis for cap in (config.nightly_requests, config.nightly_tokens)
    )
    booked = _use(calls)
    if booked.requests >= most_requests:
        raise _used_up(f"{config.nightly_requests:,} requests", "another", "nightly_requests")
    if booked.tokens + tokens <= most_tokens:
        return True
    # One that has been out for longer was lost with its worker.
    recently = timezone.now() - timedelta(seconds=provider.timeout_seconds)
    if _use(calls.exclude(outcome="", at__gt=recently)).tokens + tokens > most_tokens:
        raise _used_up(f"{config.nightly_tokens:,} tokens", f"a request of up to {tokens:,}", "nightly_tokens")
    return False


def stop_at_limit(provider: Provider, dream: Dream) -> None:
    """Raises if the provider has reported its limit tonight, unless a person has started the dream since."""
    limited = _tonight(provider).filter(outcome=LIMITED).order_by("at").last()
    starts = dream.store.audit_events.filter(action="dream.started").exclude(actor_kind=SCHEDULE.kind)
    if limited and not starts.filter(at__gt=limited.at).exists():
        raise limit_reached(provider)


def limit_reached(provider: Provider, said: str = "") -> UsedUp:
    kind = "usage" if provider.name in PROGRAMS else "spending"
    return UsedUp(
        f"The account at {provider.host} has reached its {kind} limit{said and f' ({said})'}."
        " Wait until that is lifted, or set another model_provider."
    )


def _used_up(cap: str, request: str, setting: str) -> UsedUp:
    return UsedUp(
        f"Tonight has too little left under its cap of {cap} for {request}. Raise {setting}, or wait for the next."
    )


def _tonight(provider: Provider) -> QuerySet[ModelCall]:
    calls = ModelCall.objects.filter(at__gte=night_start())
    if provider.name in PROGRAMS:
        return calls.filter(model__startswith=provider.ledger_name(""))
    return calls.filter(model__in=[model for models in provider.models.values() for model in models])


def _use(calls: QuerySet[ModelCall]) -> NightUse:
    sums = calls.aggregate(requests=Count("pk"), tokens=Sum(F("input_tokens") + F("output_tokens")))
    return NightUse(sums["requests"], sums["tokens"] or 0)
