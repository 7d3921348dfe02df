from django import template
from django.middleware.csrf import get_token
from django.template import RequestContext
from django.utils import timezone
from django.utils.html import format_html

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.entries.version_window import oldest_restorable
from memoryapp.rows.revisions import states
from reviewapp.changes.operations import Op, rivals_of
from reviewapp.dreams.coverage import coverage_of
from reviewapp.models import Change, Dream, Reading
from reviewapp.review.cards import Card
from reviewapp.review.disputes import disputed
from reviewapp.spending.prices import dollars

register = template.Library()
register.filter("dollars", dollars)
register.filter("coverage", coverage_of)


@register.simple_tag(takes_context=True)
def hidden_fields(context: RequestContext) -> str:
    """Renders the CSRF token and the filters to come back to, once a request: a queue has scores of forms."""
    request, made = context.request, vars(context.request)
    if "hidden_fields" not in made:
        fields = (
            '<input type="hidden" name="csrfmiddlewaretoken" value="{}"><input type="hidden" name="back" value="{}">'
        )
        made["hidden_fields"] = format_html(
            fields, get_token(request), request.POST.get("back") or request.GET.urlencode()
        )
    return str(made["hidden_fields"])


@register.simple_tag(takes_context=True)
def also_retired(context: RequestContext, card: Card) -> list[EntryState]:
    """Returns the other sides of its target's dispute, which go when the new value is kept."""
    change, target, made = card.change, card.target, vars(context.request)
    replaces = change.is_pending and change.op in (Op.SUPERSEDE, Op.CONFLICT) and not card.has_moved_on
    if not (replaces and target and target.status == Status.CONFLICT):
        return []
    if "disputed" not in made:
        made["disputed"] = states(disputed(context["store"]))
    return rivals_of(target, made["disputed"])


@register.simple_tag(takes_context=True)
def is_in_window(context: RequestContext, change: Change) -> bool:
    """Tells whether the version before a change's approval can still be restored, as an undo or a revert needs."""
    made = vars(context.request)
    if change.version and "oldest_version" not in made:
        made["oldest_version"] = oldest_restorable(context["store"])
    return bool(change.version and change.version > made["oldest_version"])


@register.filter
def duration(dream: Dream) -> str:
    seconds = max(1, round(((dream.finished_at or timezone.now()) - dream.started_at).total_seconds()))
    return f"{seconds} s" if seconds < 120 else f"{round(seconds / 60)} min"


@register.filter
def turns(reading: Reading) -> int:
    return reading.end_turn - reading.first_turn
