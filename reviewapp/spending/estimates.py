"""What a dream would cost under the configured provider, and what this month has cost so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from math import ceil
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db.models import QuerySet, Sum
from django.utils import timezone

from memoryapp.core.enums import Kind
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count
from memoryapp.models import EntryRevision, Source, Store
from reviewapp.models import Dream, Reading
from reviewapp.models.spending import ModelCall
from reviewapp.spending.grouping import EARLIER_BYTES, KNOWN_BYTES, Size, bytes_to_send, grouped, sizes_of
from reviewapp.spending.prices import Usage, dollars, listed_price
from reviewapp.spending.providers import (
    BUILTIN,
    BYTES_PER_TOKEN,
    KEYLESS,
    PROGRAMS,
    ModelRole,
    Provider,
    configured_provider,
)

# Assumed, for want of the replies.
CLAIMS_PER_SOURCE, CLAIMS_PER_JUDGEMENT = 1.5, 200
ANALYZE_TOKENS, THINKING_TOKENS, SUMMARY_TOKENS, CLAIM_TOKENS = 3_500, 1_000, 100, 300
ORGANIZE_TOKENS = 2_000
JUDGED_TOKENS, VERDICT_TOKENS = 100, 40  # for each claim
ENTRY_BYTES = 250
# Assumed of sessions that are not stored yet.
TYPED_SHARE, TYPED_TURN, OTHER_TURN = 0.01, 200, 1_000
LARGEST_JUDGEMENT = Usage(cache_write=70_000, output=32_000)  # as it is booked
ROOM_FOR_CLAIMS = 10  # of each source


@dataclass(frozen=True)
class Estimate:
    provider: str
    sources: int = 0
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: Decimal = Decimal(0)
    models: tuple[str, ...] = ()
    warning: str = ""  # a sentence: a cap that the dream would reach, or a setting that would stop it

    def __str__(self) -> str:
        if self.provider == BUILTIN:
            return "No cost: the built-in analyzer uses no hosted model."
        if not self.requests:
            return self.warning or "No cost: there is nothing for a model to read."
        requests = count(self.requests, "request")
        tokens = f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out"
        if self.provider in KEYLESS:  # whoever answers counts it against a plan, at a price that we cannot know
            return f"About {requests} through {self.provider}, {tokens}. {self.warning}".strip()
        models = " and ".join(self.models)
        return f"About {dollars(self.cost_usd)}: {requests} to {models}, {tokens}. {self.warning}".strip()

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "cost_usd": float(self.cost_usd), "models": list(self.models)}


@dataclass(frozen=True)
class MonthSpend:
    spent_usd: Decimal
    cap_usd: Decimal

    @property
    def left_usd(self) -> Decimal:
        return max(self.cap_usd - self.spent_usd, Decimal(0))

    def __str__(self) -> str:
        return f"{dollars(self.spent_usd)} of this month's {dollars(self.cap_usd)} is spent."


def estimate(characters: int, sources: int, *, provider: Provider | None = None) -> Estimate:
    """Estimates a dream over coding sessions that are not stored yet, from their number and their size in all."""
    size = ceil(characters / max(sources, 1))
    written = ceil(size * TYPED_SHARE)
    typical = Size(written, ceil(written / TYPED_TURN), size - written, ceil(size / OTHER_TURN))
    return _estimate([replace(typical, source=number) for number in range(sources)], 0, provider)


def estimate_unread(store: Store, *, provider: Provider | None = None) -> Estimate:
    return estimate_sources(Source.objects.unread().filter(store=store), provider=provider)


def estimate_sources(sources: QuerySet[Source], *, again: bool = False, provider: Provider | None = None) -> Estimate:
    """Estimates a dream over their unread turns or, with `again`, over all of them."""
    if not provider and settings.CONFIG.model_provider == BUILTIN:
        return Estimate(BUILTIN, sources.count())
    entries = EntryRevision.objects.filter(store__in=sources.values("store"), valid_to=None).exclude(kind=Kind.SESSION)
    return _estimate(list(sizes_of(sources, again=again)), entries.count(), provider)


def _estimate(sizes: Sequence[Size], entries: int, provider: Provider | None) -> Estimate:
    """Follows the plan that a dream would. It ignores the cache, so its dollars tend to be high."""
    result = Estimate(provider.name if provider else settings.CONFIG.model_provider, len(sizes))
    if result.provider == BUILTIN or not sizes:
        return result
    try:
        provider = provider or configured_provider()
        analyzer, judge = (provider.models[role][0] for role in (ModelRole.ANALYZE, ModelRole.ORGANIZE))
        prices = provider.price(analyzer), provider.price(judge)
    except DreamdeskError as error:
        return replace(result, warning=str(error))

    groups = grouped(sizes, provider)
    sent = [bytes_to_send(group) for group in groups]
    requests = sum(ceil(size / provider.chunk_bytes) for size in sent)
    earlier = (len(groups) - len({group[0].circle for group in groups})) * EARLIER_BYTES
    known = requests * min(entries * ENTRY_BYTES, KNOWN_BYTES)
    claims = ceil(len(sizes) * CLAIMS_PER_SOURCE)
    judgements = ceil(claims / CLAIMS_PER_JUDGEMENT)
    reading = Usage(
        (sum(sent) + earlier + known) // BYTES_PER_TOKEN + requests * ANALYZE_TOKENS,
        requests * THINKING_TOKENS + len(sizes) * SUMMARY_TOKENS + claims * CLAIM_TOKENS,
    )
    judging = Usage(judgements * ORGANIZE_TOKENS + claims * JUDGED_TOKENS, claims * VERDICT_TOKENS)
    cost = prices[0].of(reading) + prices[1].of(judging)
    tokens = reading.input + reading.output + judging.input + judging.output
    warning = _night_warning(requests + judgements, tokens) if provider.name in PROGRAMS else _cap_warning(cost)
    if not warning and provider.is_local and not listed_price(analyzer):
        warning = f"{analyzer} has no price, and counts as free because {provider.host} is on your own network."
    return replace(
        result,
        requests=requests + judgements,
        input_tokens=reading.input + judging.input,
        output_tokens=reading.output + judging.output,
        cost_usd=cost,
        models=tuple(dict.fromkeys((analyzer, judge))),
        warning=warning,
    )


def kept_for_judge(dream: Dream, reading: int) -> Decimal:
    """Returns what analysis must leave under the caps, since paid claims that cannot be organized are of no use.

    `reading` is the number of sources that are about to be read.
    """
    if dream.analyzer in KEYLESS:
        return Decimal(0)
    provider, config = configured_provider(), settings.CONFIG
    waiting = dream.readings.filter(state=Reading.State.READ, is_settled=False).count() + reading
    price = provider.price(provider.models[ModelRole.ORGANIZE][0])
    likely = price.of(LARGEST_JUDGEMENT) + ROOM_FOR_CLAIMS * waiting * price.of(Usage(JUDGED_TOKENS, VERDICT_TOKENS))
    return min(likely, min(config.dream_cap_usd, config.monthly_cap_usd) * 3 / 4)


def month_spend() -> MonthSpend:
    """Sums the month over all stores, which share one bill. Requests that are still out count at their most."""
    return MonthSpend(total_cost(ModelCall.objects.filter(at__gte=month_start())), settings.CONFIG.monthly_cap_usd)


def month_start() -> datetime:
    now = timezone.now().astimezone(ZoneInfo(settings.CONFIG.zone))
    return now.replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def total_cost(calls: QuerySet[ModelCall]) -> Decimal:
    return round(calls.aggregate(total=Sum("cost_usd"))["total"] or Decimal(0), 6)


def _night_warning(requests: int, tokens: int) -> str:
    config = settings.CONFIG
    if requests <= config.nightly_requests and tokens <= config.nightly_tokens:
        return ""
    return "That is more than nightly_requests or nightly_tokens allows, so it would take more than one night."


def _cap_warning(cost: Decimal) -> str:
    left, cap = month_spend().left_usd, settings.CONFIG.dream_cap_usd
    if cost <= min(left, cap):
        return ""
    if left < cap:
        return f"Only {dollars(left)} is left under monthly_cap_usd, so some sources would stay unread."
    return f"A dream stops at {dollars(cap)} (dream_cap_usd), so some sources would wait for the next."
