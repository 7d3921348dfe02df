"""What a dream would cost under the configured provider, and what this month has cost so far."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from math import ceil
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db.models import F, QuerySet, Sum
from django.db.models.functions import Length
from django.utils import timezone

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.transcripts import UNSAID
from memoryapp.models import Source, Store, Turn
from reviewapp.models import Dream, Reading
from reviewapp.models.spending import ModelCall
from reviewapp.spending.prices import Usage, dollars, listed_price
from reviewapp.spending.providers import (
    BUILTIN,
    BYTES_PER_TOKEN,
    INSTRUCTION_TOKENS,
    VERBATIM_FORMATS,
    ModelRole,
    configured_provider,
)

# Assumed, for want of the replies. Tokens, thinking included.
CONTEXT_PER_CHUNK, REPLY_PER_CHUNK = 1_000, 1_500
JUDGED_PER_CHUNK, VERDICTS_PER_CHUNK = 1_200, 300
CHUNKS_PER_JUDGEMENT = 8
LARGEST_JUDGEMENT = Usage(cache_write=70_000, output=13_000)  # as it is booked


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
        requests = f"{self.requests:,} requests to {' and '.join(self.models)}"
        tokens = f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out"
        return f"About {dollars(self.cost_usd)}: {requests}, {tokens}. {self.warning}".strip()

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


def estimate(characters: int, sources: int) -> Estimate:
    """Estimates a dream over this much text in all, spread over this many sources."""
    return estimate_sizes([ceil(characters / sources)] * sources if sources else [])


def estimate_unread(store: Store) -> Estimate:
    return estimate_sources(Source.objects.unread().filter(store=store))


def estimate_sources(sources: QuerySet[Source], *, again: bool = False) -> Estimate:
    """Estimates a dream over their unread turns or, with `again`, over all of them."""
    if settings.CONFIG.model_provider == BUILTIN:
        return Estimate(BUILTIN, sources.count())
    turns = Turn.objects.filter(
        source__in=sources.exclude(format__in=VERBATIM_FORMATS),
        number__gte=0 if again else F("source__turns_read"),
        number__lt=F("source__turn_count"),
    )
    sizes = turns.exclude(role__in=UNSAID).values("source").annotate(size=Sum(Length("text")))
    return estimate_sizes(sizes.values_list("size", flat=True))


def estimate_sizes(characters: Iterable[int]) -> Estimate:
    """Estimates a dream over sources of these sizes. It ignores folding and the cache, so it tends to be high."""
    sizes = list(characters)
    result = Estimate(settings.CONFIG.model_provider, len(sizes))
    if result.provider == BUILTIN or not sizes:
        return result
    try:
        provider = configured_provider()
        analyzer, judge = (provider.models[role][0] for role in (ModelRole.ANALYZE, ModelRole.ORGANIZE))
        prices = provider.price(analyzer), provider.price(judge)
    except DreamdeskError as error:
        return replace(result, warning=str(error))

    chunks = sum(ceil(size / provider.chunk_bytes) or 1 for size in sizes)
    judgements = ceil(chunks / CHUNKS_PER_JUDGEMENT)
    read = sum(sizes) // BYTES_PER_TOKEN + chunks * (INSTRUCTION_TOKENS + CONTEXT_PER_CHUNK)
    reading = Usage(read, chunks * min(REPLY_PER_CHUNK, provider.reply_tokens))
    judging = Usage(judgements * INSTRUCTION_TOKENS + chunks * JUDGED_PER_CHUNK, chunks * VERDICTS_PER_CHUNK)
    cost = prices[0].of(reading) + prices[1].of(judging)
    warning = _cap_warning(cost)
    if not warning and not listed_price(analyzer):
        warning = f"{analyzer} has no price, and counts as free because {provider.host} is on your own network."
    return replace(
        result,
        requests=chunks + judgements,
        input_tokens=reading.input + judging.input,
        output_tokens=reading.output + judging.output,
        cost_usd=cost,
        models=tuple(dict.fromkeys((analyzer, judge))),
        warning=warning,
    )


def kept_for_judge(dream: Dream) -> Decimal:
    """Returns what analysis must leave under the caps, since paid claims that cannot be organized are of no use."""
    provider, config = configured_provider(), settings.CONFIG
    waiting = dream.readings.filter(state=Reading.State.READ, is_settled=False).count() + 1
    price = provider.price(provider.models[ModelRole.ORGANIZE][0])
    likely = price.of(LARGEST_JUDGEMENT) + 2 * waiting * price.of(Usage(JUDGED_PER_CHUNK, VERDICTS_PER_CHUNK))
    return min(likely, min(config.dream_cap_usd, config.monthly_cap_usd) * 3 / 4)


def month_spend() -> MonthSpend:
    """Sums the month over all stores, which share one bill. Requests that are still out count at their most."""
    return MonthSpend(total_cost(ModelCall.objects.filter(at__gte=month_start())), settings.CONFIG.monthly_cap_usd)


def month_start() -> datetime:
    now = timezone.now().astimezone(ZoneInfo(settings.CONFIG.zone))
    return now.replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def total_cost(calls: QuerySet[ModelCall]) -> Decimal:
    return round(calls.aggregate(total=Sum("cost_usd"))["total"] or Decimal(0), 6)


def _cap_warning(cost: Decimal) -> str:
    left, cap = month_spend().left_usd, settings.CONFIG.dream_cap_usd
    if cost <= min(left, cap):
        return ""
    if left < cap:
        return f"Only {dollars(left)} is left under monthly_cap_usd, so some sources would stay unread."
    return f"A dream stops at {dollars(cap)} (dream_cap_usd), so some sources would wait for the next."
