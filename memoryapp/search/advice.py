"""Suggests the multilingual model where a store needs it. It loads no model, and downloads none."""

from django.conf import settings

from memoryapp.core.enums import Kind
from memoryapp.models import Store
from memoryapp.search.embedding_files import ENGLISH
from memoryapp.search.lexicon import is_english
from memoryapp.serving.visibility import View, current_in

LATEST = 200  # entries, and reads
FEWEST, LEAST_SHARE = 2, 0.05  # of those, so that one stray text suggests nothing
REMEDY = (
    'To search across languages, set embedding_model = "multilingual" in config.toml. '
    "That downloads 480 MB, once, and keeps 130 MB."
)


def for_store(store: Store) -> str:
    """Returns the suggestion, if the store's latest entries or questions call for it; otherwise empty."""
    if not _knows_only_english():
        return ""
    entries = current_in(store, View()).exclude(kind=Kind.SESSION).order_by("-pk")
    foreign = {
        "entries": [not is_english(text) for text in entries.values_list("text", flat=True)[:LATEST]],
        "questions": list(store.recalls.order_by("-at").values_list("is_foreign", flat=True)[:LATEST]),
    }
    needing = [name for name, flags in foreign.items() if sum(flags) >= max(FEWEST, LEAST_SHARE * len(flags))]
    if not needing:
        return ""
    return f"Some {' and '.join(needing)} here are not in English, and are matched by their words alone. {REMEDY}"


def for_question(question: str) -> str:
    if is_english(question) or not _knows_only_english():
        return ""
    return f"The question is not in English, so it was matched by its words alone. {REMEDY}"


def _knows_only_english() -> bool:
    """Whoever chose another model, a folder or none has made their choice."""
    return bool(settings.CONFIG.embedding_model == ENGLISH)
