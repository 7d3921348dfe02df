"""Whether the user's own Claude Code or Codex may be a store's model."""

from django.db.models import Q, QuerySet

from memoryapp.access.persons import links_in
from memoryapp.core.person_names import name_key
from memoryapp.models import Membership, Source, Store
from memoryapp.privacy.typed_text import CONSOLE, FEEDBACK
from reviewapp.spending.providers import PROGRAMS, Provider, installed_programs


def why_not(store: Store, provider: Provider) -> str:
    """Says why the provider's program cannot be used for this store. Empty if it can, or if the provider has none."""
    if provider.name not in PROGRAMS:
        return ""
    if provider.name not in installed_programs():
        return (
            f"The provider {provider.name} runs `{PROGRAMS[provider.name]}`, which is not on Dreamdesk's PATH."
            " Install it and sign in, or set another model_provider."
        )
    sessions = store.sources.filter(is_published=True, is_incognito=False).exclude(format__in=(CONSOLE, FEEDBACK))
    refusal = (
        f"The store {store.name} holds other people's sessions, and {provider.name} runs on one person's own"
        " subscription. Keep your own sessions in a store of their own, or set model_provider to anthropic or openai."
    )
    if _are_from_others(store, sessions):
        return refusal
    if _count_people(store, sessions) > 1:
        linking = "`dreamdesk member USER --link NAME NAME`"
        return f"{refusal} If all the names in `dreamdesk speakers` are yours, link them to one member: {linking}."
    return ""


def _are_from_others(store: Store, sessions: QuerySet[Source]) -> bool:
    """Tells whether anyone but the operator has handed a session in."""
    theirs = Q(handed_in_by__is_superuser=False)
    if store.memberships.filter(role=Membership.Role.MEMBER, user__is_superuser=False).exists():
        theirs |= Q(handed_in_by=None, token__isnull=False)  # a token with no member may be in any one's hands
    return sessions.filter(theirs).exists()


def _count_people(store: Store, sessions: QuerySet[Source]) -> int:
    """Counts a member's linked names as one. So too a first and a full name, since tools differ in which they use."""
    members = {name_key(name): member for name, member in links_in(store).values_list("name", "membership")}
    by_first_name = {key.partition(" ")[0]: member for key, member in members.items()}
    keys = {name_key(name) for name in sessions.values_list("person", flat=True).distinct()} - {""}
    first_names = {key.partition(" ")[0] for key in keys - members.keys()}
    return len(
        {members[key] for key in keys & members.keys()} | {by_first_name.get(name, name) for name in first_names}
    )
