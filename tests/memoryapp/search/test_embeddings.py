import numpy as np

from memoryapp.search.embeddings import MOST_TOKENS


def test_each_word_has_a_row_and_one_that_is_not_read_has_zeros(embedder):
    rows = embedder.word_vectors(["dogs", "", "unrecognizably", "puppies", *["and"] * MOST_TOKENS])
    lengths = np.linalg.norm(rows, axis=1)
    assert [*(lengths[:4] > 0), lengths[-1]] == [True, False, True, True, 0]
    assert rows[0] @ rows[3] / lengths[3] > rows[0] @ rows[2] / lengths[2]
    assert embedder.word_vectors([]).shape == (0, embedder.dimensions)
