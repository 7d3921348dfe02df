"""Says on a page that a dream ran without a model, and what the reader can do about it."""

from typing import Any

from django import template
from django.conf import settings
from django.template import RequestContext

from reviewapp.dreams.without_model import ran_without_model, read_without_model
from reviewapp.models import Dream
from reviewapp.spending.providers import BUILTIN

register = template.Library()


@register.inclusion_tag("review/without_model.html", takes_context=True)
def without_model(context: RequestContext, dream: Dream | None, which: str) -> dict[str, Any]:
    if not (dream and ran_without_model(dream)):
        return {"which": ""}
    return {
        "which": which,
        "store": dream.store,
        "is_made_up": not read_without_model(dream.store).filter(readings__dream=dream).exists(),
        "has_model": has_model(),
        "is_operator": context["user"].is_superuser,
    }


@register.simple_tag
def has_model() -> bool:
    return bool(settings.CONFIG.model_provider != BUILTIN)
