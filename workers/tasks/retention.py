from memoryapp.erasure.retention import expire_transcripts
from memoryapp.models import Store


def nightly(store: Store) -> None:
    expire_transcripts(store)
