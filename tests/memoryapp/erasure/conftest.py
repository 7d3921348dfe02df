import pytest

from memoryapp.access.permissions import OPERATOR
from reviewapp.review.decisions import approve_all


@pytest.fixture
def learn(store, dream_over):
    def learn(*transcripts, into=store):
        dream_over(*transcripts, into=into)
        approve_all(into, actor=OPERATOR)

    return learn
