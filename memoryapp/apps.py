from django.apps import AppConfig
from django.db.models.signals import post_migrate

from memoryapp.db.sqlite_statistics import describe_indexes


class MemoryConfig(AppConfig):
    name = "memoryapp"

    def ready(self) -> None:
        post_migrate.connect(describe_indexes, sender=self)
