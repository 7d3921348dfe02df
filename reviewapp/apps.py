"""The one place where `memoryapp`, which may not import this app, is told what to call in it."""

from typing import TYPE_CHECKING, Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate

if TYPE_CHECKING:
    from memoryapp.privacy.text_registry import Registry


class ReviewConfig(AppConfig):
    name = "reviewapp"

    def ready(self) -> None:
        from memoryapp.access.permissions import AFTER_ROLE_CHANGE
        from memoryapp.editing.commit import AFTER_VERSION
        from memoryapp.privacy.text_registry import register
        from reviewapp.cases.hooks import request_flagging
        from reviewapp.monitoring.digests import end_orphaned_destinations

        register(_load_registry)
        AFTER_VERSION.append(request_flagging)
        AFTER_ROLE_CHANGE.append(end_orphaned_destinations)
        post_migrate.connect(_reconcile, sender=self)


def _reconcile(**_: Any) -> None:
    from reviewapp.review.reconciling import reconcile_after_upgrade  # only an upgrade needs it

    reconcile_after_upgrade()


def _load_registry() -> "Registry":
    from reviewapp.erasure.registry import REGISTRY  # loads Git, and few commands erase

    return REGISTRY
