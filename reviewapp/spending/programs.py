"""Whether the user's own Claude Code or Codex may be a store's model."""

from django.db.models import Q

from memoryapp.models import Membership, Store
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
    if _holds_others_sessions(store):
        return (
            f"The store {store.name} holds other people's sessions, and {provider.name} runs on one person's own"
            " subscription. Keep your own sessions in a store of their own, or set model_provider to anthropic or"
            " openai."
        )
    return ""


def _holds_others_sessions(store: Store) -> bool:
    """Tells whether anyone but the operator has handed a session in, or the sessions are of several people."""
    sessions = store.sources.filter(is_published=True, is_incognito=False).exclude(format__in=(CONSOLE, FEEDBACK))
    theirs = Q(handed_in_by__is_superuser=False)
    if store.memberships.filter(role=Membership.Role.MEMBER, user__is_superuser=False).exists():
        theirs |= Q(handed_in_by=None, token__isnull=False)  # a token with no member may be in any one's hands
    names = sessions.values_list("person", flat=True).distinct()
    # One tool knows a person by the first name, and another by the full name.
    first_names = {word for name in names for word in name.casefold().split()[:1]}
    return len(first_names) > 1 or sessions.filter(theirs).exists()
