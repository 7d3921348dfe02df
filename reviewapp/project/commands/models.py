"""The models that dream, and their cost."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from memoryapp.core.text import count
from reviewapp.project.commands.grammar import command, flag
from reviewapp.project.commands.shared import show, store_of, warn

if TYPE_CHECKING:
    from reviewapp.spending.providers import Provider


@command("Show which models dream, their prices, and what this month has cost.")
@flag("--check", "send each a tiny request, to see that it answers")
def models(args: Namespace) -> int:
    from django.conf import settings

    from reviewapp.spending.estimates import month_spend
    from reviewapp.spending.night_caps import night_use
    from reviewapp.spending.prices import dollars
    from reviewapp.spending.providers import BUILTIN, KEYLESS, PROGRAMS, configured_provider

    name, faults = settings.CONFIG.model_provider, {}
    if args.check:
        from workers.llm.checking import check_models

        faults = check_models(store_of(args))
    provider = None if name == BUILTIN else configured_provider()
    chosen, used, spend = list(_chosen(provider, faults)) if provider else [], _used(), month_spend()

    lines = [_heading(provider) if provider else "The built-in analyzer dreams, at no cost."]
    lines += [
        f"  {choice['setting']:<18} {choice['model']:<28} {_about(choice, provider)}" for choice in chosen if provider
    ]
    tonight = night_use(provider) if provider and name in PROGRAMS else None
    lines += [str(tonight)] if tonight else []
    if name not in KEYLESS and (provider or used):
        lines.append(f"{spend} A dream stops at {dollars(settings.CONFIG.dream_cap_usd)}.")
    elif used:
        lines.append("This month:")
    for usage in used:
        tokens = f"{usage['input_tokens']:,} tokens in and {usage['output_tokens']:,} out"
        lines.append(
            f"  {usage['model']}: {dollars(usage['cost_usd'])} for {count(usage['requests'], 'request')}, {tokens}"
        )
    month = {"spent_usd": float(spend.spent_usd), "cap_usd": float(spend.cap_usd)}
    used_json = [usage | {"cost_usd": float(usage["cost_usd"])} for usage in used]
    data = {"provider": name, "models": chosen, "month": month | {"models": used_json}}
    show(args, data | {"night": tonight and vars(tonight)}, lines)
    for fault in dict.fromkeys(filter(None, faults.values())):
        warn(f"dreamdesk: {fault}")
    return int(any(faults.values()))


def _heading(provider: Provider) -> str:
    from reviewapp.spending.providers import HANDOFF, PROGRAMS, installed_programs

    if provider.name in PROGRAMS:
        path = installed_programs().get(provider.name, f"`{PROGRAMS[provider.name]}`, which is not on PATH")
        return f"Provider: {provider.name}, through {path}"
    if provider.name == HANDOFF:
        return "Provider: handoff, through `dreamdesk prompts` and `dreamdesk answer`"
    return f"Provider: {provider.name}, at {provider.host}"


def _chosen(provider: Provider, faults: dict[str, str]) -> Iterator[dict[str, Any]]:
    from reviewapp.spending.prices import listed_price

    for role, names in provider.models.items():
        for model, setting in zip(names, (f"{role}_model", f"{role}_fallback"), strict=False):
            price = listed_price(model) if provider.base_url else None
            rates = {name: float(rate) for name, rate in vars(price).items()} if price else None
            yield {"setting": setting, "model": model, "price": rates, "error": faults.get(model)}


def _about(chosen: dict[str, Any], provider: Provider) -> str:
    if price := chosen["price"]:
        cost = f"${price['input']:.2f} in, ${price['output']:.2f} out, per million tokens"
    elif not provider.base_url:
        cost = "no key and no price"
    else:
        cost = "no price; counts as free" if provider.is_local else "no price; add one to prices.toml"
    return cost + {None: "", "": ": it answers"}.get(chosen["error"], ": it FAILS")


def _used() -> list[dict[str, Any]]:
    from django.db.models import Count, Sum

    from reviewapp.models.spending import ModelCall
    from reviewapp.spending.estimates import month_start

    sums = {name: Sum(name) for name in ("input_tokens", "output_tokens", "cost_usd")}
    calls = ModelCall.objects.filter(at__gte=month_start()).values("model")
    return [dict(usage) for usage in calls.annotate(requests=Count("pk"), **sums).order_by("model")]
