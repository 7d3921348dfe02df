from collections.abc import Callable
from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.module_loading import import_string


class ReviewConfig(AppConfig):
    name = "reviewapp"

    def ready(self) -> None:
        import reviewapp.cases.hooks
        import reviewapp.review.policy
        import reviewapp.trials.hooks  # noqa: F401 - for their receivers
        from memoryapp.erasure import erasing, excluding, hiding

        receivers = {hiding: "void_readings", erasing: "outdate_proposals", excluding: "remove_proposals"}
        for signal, name in receivers.items():
            signal.connect(_loaded_late(f"reviewapp.erasure.proposals.{name}"), weak=False, dispatch_uid=name)
        post_migrate.connect(_reconcile, sender=self)


def _reconcile(**_: Any) -> None:
    from reviewapp.review.reconciling import reconcile_after_upgrade  # only an upgrade needs it

    reconcile_after_upgrade()


def _loaded_late(path: str) -> Callable[..., Any]:
    """Every command starts the app, and few of them erase."""
    return lambda **arguments: import_string(path)(**arguments)
