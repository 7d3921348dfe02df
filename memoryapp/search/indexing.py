"""Fills the stored index. It is filled by whoever finds a row missing, so it needs no step of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction

from memoryapp.db.jobs import lock_store
from memoryapp.models import Indexed, Store
from memoryapp.search import vectors
from memoryapp.search.embeddings import Embedder
from memoryapp.search.lexicon import terms_of
from memoryapp.search.materials import REVISION, Material, materials_of

RECIPE = 5  # rows of another are made again
BATCH = 500  # saved together, so that the write lock is held briefly and an interruption loses little


class Features(NamedTuple):
    terms: bytes
    vector: bytes
    standing: float
    day: int


@dataclass
class Effort:
    """How much may be done about what the index lacks. Terms are always made, so everything is found by its words."""

    vectors: int | None = None  # how many more may be made; None for all
    saves: bool = True
    report: Callable[[int, int], None] = lambda done, total: None


def make(store: Store, sort: str, ids: Sequence[int], model: Embedder | None, effort: Effort) -> dict[int, Features]:
    made: dict[int, Features] = {}
    for at in range(0, len(ids), BATCH):
        effort.report(at, len(ids))
        materials = materials_of(sort, ids[at : at + BATCH])
        batch = dict(zip(materials, features_of(store, list(materials.values()), model, effort), strict=True))
        if effort.saves:
            _save(store, sort, materials, batch, model)
        made |= batch
    return made


def features_of(store: Store, materials: Sequence[Material], model: Embedder | None, effort: Effort) -> list[Features]:
    packed: dict[str, bytes] = {}
    of_keys: dict[vectors.Keys, bytes] = {}
    if model:
        packed = vectors.stored(store, {material.entry for material in materials if material.entry}, model)
        fresh = list(dict.fromkeys(material.text for material in materials if material.text not in packed))[
            : effort.vectors
        ]
        packed.update(zip(fresh, vectors.pack(model(fresh)), strict=True))
        if effort.vectors is not None:
            effort.vectors -= len(fresh)
        keyed = {material.entry: material.keys for material in materials if material.keys and material.text in packed}
        of_keys = vectors.of_keys(store, keyed, model)
    features = []
    for material in materials:
        terms = terms_of(f"{material.text}\n{material.more}", material.labels, material.hints, material.keys)
        vector = packed.get(material.text, b"")
        features.append(
            Features(terms, vector and vector + of_keys.get(material.keys, b""), material.standing, material.day)
        )
    return features


@transaction.atomic
def _save(
    store: Store, sort: str, materials: dict[int, Material], made: dict[int, Features], model: Embedder | None
) -> None:
    lock_store(Store(pk=store.pk))
    # Read again under the lock: what was erased meanwhile must not come back as terms or a vector.
    ids = [pk for pk, now in materials_of(sort, list(made)).items() if now == materials[pk]]
    Indexed.objects.filter(**{f"{sort}__in": ids}).delete()
    Indexed.objects.bulk_create(
        Indexed(
            store_id=store.pk,
            digest=materials[pk].digest(store),
            recipe=RECIPE,
            model=model.id if model and made[pk].vector else "",
            **{f"{sort}_id": pk},
            **made[pk]._asdict(),
        )
        for pk in ids
    )
    if sort == REVISION and model:  # their earlier revisions' vectors have now been taken over
        entries = [materials[pk].entry for pk in ids]
        Indexed.objects.filter(revision__entry__in=entries, revision__valid_to__isnull=False).delete()
