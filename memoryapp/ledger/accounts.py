"""Passwords, and ties to a sign-in provider. They belong to no one store."""

from datetime import datetime

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR, Actor, stores_of
from memoryapp.ledger.base import Json
from memoryapp.models import ProviderAccount, SignInLink, User


def write_accounts() -> list[Json]:
    users = User.objects.exclude(password_changed_at=None).prefetch_related("provider_accounts").order_by("pk")
    return [
        {
            "name": user.username,
            "joined": user.date_joined.isoformat(),  # or a later account of the same name would get the password
            "password": user.password,
            "changed": user.password_changed_at and user.password_changed_at.isoformat(),
            "providers": [{"issuer": tie.issuer, "subject": tie.subject} for tie in user.provider_accounts.all()],
        }
        for user in users
    ]


def apply_accounts(written: list[Json]) -> None:
    """Applies each newer password, which ends the sessions that began under the other."""
    users = {(user.username, user.date_joined): user for user in User.objects.all()}
    for account in written:
        if (user := users.get((account["name"], datetime.fromisoformat(account["joined"])))) is None:
            continue
        ties = [ProviderAccount(user=user, **tie) for tie in account["providers"]]
        ProviderAccount.objects.bulk_create(ties, ignore_conflicts=True)
        changed_at = datetime.fromisoformat(account["changed"])
        if user.password_changed_at is None or user.password_changed_at < changed_at:
            User.objects.filter(pk=user.pk).update(password=account["password"], password_changed_at=changed_at)
            SignInLink.objects.filter(user=user).delete()
            for store in stores_of(Actor.of(user)):
                record_event(store, "password.set", actor=OPERATOR, member=user.pk)
