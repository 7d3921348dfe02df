"""Who someone is here, once the provider has vouched for them. Roles are granted in Dreamdesk alone."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import Actor, stores_of
from memoryapp.accounts.invitations import named, open_invitations
from memoryapp.accounts.signin import hash_token
from memoryapp.core.errors import Forbidden
from memoryapp.models import ProviderAccount, User


@transaction.atomic
def user_for(claims: Mapping[str, Any]) -> User:
    who = {"issuer": hash_token(claims["iss"]), "subject": hash_token(claims["sub"])}
    known = ProviderAccount.objects.filter(**who).first()
    user = known.user if known else _named(claims)
    if not user.is_active or user.is_superuser:
        raise Forbidden(f"{user.username} cannot sign in this way.")
    if not known:
        if user.provider_accounts.filter(issuer=who["issuer"]).exists():
            raise Forbidden(f"{user.username} is tied to another account at the provider. Sign in with that one.")
        user.provider_accounts.create(**who)
        # Whoever held an invitation may have taken this name first. Their password and sessions end here.
        user.set_unusable_password()
        user.password_changed_at = timezone.now()
        user.save(update_fields=["password", "password_changed_at"])
        for store in stores_of(Actor.of(user)):
            record_event(store, "account.linked", actor=Actor.of(user))
    return user


def _named(claims: Mapping[str, Any]) -> User:
    claim = settings.CONFIG.oidc_name_claim
    name = str(claims.get(claim) or "")
    if not name or (claim == "email" and claims.get("email_verified") not in (True, "true")):
        raise Forbidden(f"The provider gave no verified {claim}. The operator can choose another oidc_name_claim.")
    if name == User.normalize_username(name):  # or one address could pass for another
        if users := named(User.objects.all(), "username", name):
            return users[0]
        if invitations := named(open_invitations(), "name", name):
            return User.objects.create_user(invitations[0].name)
    raise Forbidden(f"{name} has no account here. Ask an owner to invite that name.")
