from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db.models import Count, Sum

from memoryapp.core.text import count
from reviewapp.models.spending import ModelCall
from reviewapp.project.commands import show, store_of, warn
from reviewapp.spending.estimates import month_spend, month_start
from reviewapp.spending.prices import dollars, listed_price
from reviewapp.spending.providers import BUILTIN, Provider, configured_provider


def models(args: Namespace) -> int:
    name, faults = settings.CONFIG.model_provider, {}
    if args.check:
        from workers.llm.checking import check_models

        faults = check_models(store_of(args))
    provider = None if name == BUILTIN else configured_provider()
    chosen, used, spend = list(_chosen(provider, faults)) if provider else [], _used(), month_spend()

    lines = [f"Provider: {name}, at {provider.host}" if provider else "The built-in analyzer dreams, at no cost."]
    lines += [f"  {each['setting']:<18} {each['model']:<28} {_about(each, provider)}" for each in chosen if provider]
    lines += [f"{spend} A dream stops at {dollars(settings.CONFIG.dream_cap_usd)}."] if provider or used else []
    for each in used:
        tokens = f"{each['input_tokens']:,} tokens in and {each['output_tokens']:,} out"
        lines.append(
            f"  {each['model']}: {dollars(each['cost_usd'])} for {count(each['requests'], 'request')}, {tokens}"
        )
    month = {"spent_usd": float(spend.spent_usd), "cap_usd": float(spend.cap_usd)}
    used_json = [each | {"cost_usd": float(each["cost_usd"])} for each in used]
    show(args, {"provider": name, "models": chosen, "month": month | {"models": used_json}}, lines)
    for fault in dict.fromkeys(filter(None, faults.values())):
        warn(f"dreamdesk: {fault}")
    return int(any(faults.values()))


def _chosen(provider: Provider, faults: dict[str, str]) -> Iterator[dict[str, Any]]:
    for role, names in provider.models.items():
        for model, setting in zip(names, (f"{role}_model", f"{role}_fallback"), strict=False):
            price = listed_price(model)
            rates = {name: float(rate) for name, rate in vars(price).items()} if price else None
            yield {"setting": setting, "model": model, "price": rates, "error": faults.get(model)}


def _about(chosen: dict[str, Any], provider: Provider) -> str:
    if price := chosen["price"]:
        cost = f"${price['input']:.2f} in, ${price['output']:.2f} out, per million tokens"
    else:
        cost = "no price; counts as free" if provider.is_local else "no price; add one to prices.toml"
    return cost + {None: "", "": ": it answers"}.get(chosen["error"], ": it FAILS")


def _used() -> list[dict[str, Any]]:
    sums = {name: Sum(name) for name in ("input_tokens", "output_tokens", "cost_usd")}
    calls = ModelCall.objects.filter(at__gte=month_start()).values("model")
    return [dict(each) for each in calls.annotate(requests=Count("pk"), **sums).order_by("model")]
