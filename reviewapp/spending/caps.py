"""The caps. A request books the most that it can cost before it is sent, so they hold however many are out."""

import time
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from memoryapp.db.locks import installation_lock
from memoryapp.models import Source, Store
from reviewapp.models import Dream, Reading
from reviewapp.models.spending import ModelCall
from reviewapp.spending.estimates import month_start, total_cost
from reviewapp.spending.night_caps import has_room_tonight, stop_at_limit
from reviewapp.spending.prices import Usage, dollars
from reviewapp.spending.providers import NotNow, Provider

POLL_SECONDS = 0.2
NO_TOKENS = Usage()


class CapReached(NotNow):
    pass


@dataclass(frozen=True)
class Account:
    """What a request is booked to. All requests of one `run` share `dream_cap_usd`."""

    store: Store
    run: str
    dream: Dream | None = None
    source: Source | None = None
    kept_back: Decimal = Decimal(0)  # left under both caps, for work that must follow

    @classmethod
    def of(cls, dream: Dream, source: Source | None = None, kept_back: Decimal = Decimal(0)) -> "Account":
        # A deleted store's ids may be used again, while its ledger stays.
        return cls(dream.store, f"dream-{dream.pk}-{dream.started_at:%Y%m%d%H%M%S}", dream, source, kept_back)

    def book(
        self,
        model: str,
        prompt_version: str,
        most: Decimal,
        tokens: Usage = NO_TOKENS,
        provider: Provider | None = None,
    ) -> ModelCall:
        """Books a request under the caps. It waits if only requests still out, which will cost less, are in the way."""
        while True:
            # The month's cap spans stores, so a store's own lock would not do.
            with installation_lock("spending"), transaction.atomic():
                if (not provider or self._fits_tonight(provider, tokens)) and (not most or self._has_room(most)):
                    return ModelCall.objects.create(
                        store=self.store,
                        dream=self.dream,
                        source=self.source,
                        run=self.run,
                        model=provider.ledger_name(model) if provider else model,
                        prompt_version=prompt_version,
                        cost_usd=most,
                        input_tokens=tokens.input,
                        output_tokens=tokens.output,
                    )
            time.sleep(POLL_SECONDS)

    @transaction.atomic
    def settle(self, call: ModelCall, outcome: str, usage: Usage, cost: Decimal) -> None:
        counts: dict[str, int | Decimal] = {
            "input_tokens": usage.all_input,
            "output_tokens": usage.output,
            "cost_usd": cost,
        }
        ModelCall.objects.filter(pk=call.pk).update(outcome=outcome, cached_tokens=usage.cache_read, **counts)
        if self.dream:
            Dream.objects.filter(pk=self.dream.pk).update(cost_usd=F("cost_usd") + cost)
        if self.dream and self.source:
            reading = Reading.objects.filter(dream=self.dream, source=self.source)
            reading.update(**{name: F(name) + amount for name, amount in counts.items()})

    def _fits_tonight(self, provider: Provider, tokens: Usage) -> bool:
        if self.dream:  # a trial or a check ends at a limit, and only a person starts it again
            stop_at_limit(provider, self.dream)
        return has_room_tonight(provider, tokens.input + tokens.output, is_analysis=self.source is not None)

    def _has_room(self, most: Decimal) -> bool:
        config = settings.CONFIG
        # One that has been out for longer was lost with its worker, and may have been billed in full.
        recently = timezone.now() - timedelta(seconds=config.model_timeout_seconds)
        limits = (
            ("This month", "monthly_cap_usd", ModelCall.objects.filter(at__gte=month_start()), "wait for the next"),
            ("This run", "dream_cap_usd", ModelCall.objects.filter(run=self.run), "start another to go on"),
        )
        has_room = True
        for name, setting, calls, otherwise in limits:
            cap, booked = getattr(config, setting), total_cost(calls)
            if booked + most + self.kept_back <= cap:
                continue
            has_room, spent = False, booked - total_cost(calls.filter(outcome="", at__gt=recently))
            if spent + most + self.kept_back > cap:
                raise CapReached(
                    f"{name} has too little left under its cap of {dollars(cap)} for another request."
                    f" Raise {setting}, or {otherwise}."
                )
        return has_room
