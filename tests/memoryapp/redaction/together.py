from memoryapp.redaction import redact_session


def redact_all(texts):
    """Returns the texts as they are when one session holds them all."""
    clean = redact_session([], texts).texts
    return [clean[text] for text in texts]
