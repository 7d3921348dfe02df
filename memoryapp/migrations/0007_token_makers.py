"""Learns from the audit log who made each token and when passwords changed, and ends tokens that outlived a role."""

from typing import Any

from django.db import migrations
from django.db.models import Max

# The roles that a person needs for a token of each kind in their own name.
ROLES_FOR = {"agent": ("owner", "member"), "reviewer": ("owner", "reviewer")}


def end_orphaned_tokens(apps: Any, _: Any) -> None:
    events = apps.get_model("memoryapp", "AuditEvent").objects.order_by("store", "number")
    tokens = apps.get_model("memoryapp", "Token").objects.in_bulk()
    made: dict[int, list[Any]] = {}  # by store, up to the event in hand
    for event in events.filter(action__in=("token.created", "member.granted", "member.removed")):
        if event.action == "token.created":
            if token := tokens.get(event.details["token"]):
                token.made_by_id = event.user_id
                made.setdefault(event.store_id, []).append(token)
            continue
        member, role = event.details["member"], event.details.get("role")
        for token in made.get(event.store_id, ()):
            allowed = ROLES_FOR[token.role] if token.user_id == member else ("owner",)
            if member in (token.user_id, token.made_by_id) and role not in allowed:
                token.revoked_at = token.revoked_at or event.at
    for token in tokens.values():
        token.save(update_fields=["made_by", "revoked_at"])


def date_passwords(apps: Any, _: Any) -> None:
    events = apps.get_model("memoryapp", "AuditEvent").objects.filter(action__in=("password.set", "account.linked"))
    for user, at in events.values_list("user").annotate(Max("at")):
        apps.get_model("memoryapp", "User").objects.filter(pk=user).update(password_changed_at=at)


class Migration(migrations.Migration):
    dependencies = [("memoryapp", "0006_ended_access")]
    operations = [migrations.RunPython(end_orphaned_tokens), migrations.RunPython(date_passwords)]
