"""Being a dream's model in a test, through `prompts` and `answer`."""

import io
import json
from unittest.mock import patch

from tests.support.model_server import Asked, plain_reader


def reply_to(prompt):
    body = {
        "messages": [{"content": prompt["instructions"]}, {"content": prompt["input"]}],
        "output_config": {"format": {"schema": prompt["schema"]}},
    }
    return json.dumps(plain_reader(Asked("", {}, body)))


def answer(cli, prompt, reply=None):
    reply = reply_to(prompt) if reply is None else reply
    with patch("sys.stdin", io.TextIOWrapper(io.BytesIO(reply if isinstance(reply, bytes) else reply.encode()))):
        return cli("answer", prompt["id"], "--json")


def prompts(cli):
    return cli("prompts", "--json").json


def answer_all(cli):
    """Answers round after round, and returns the requests."""
    answered = []
    while waiting := prompts(cli):
        for prompt in waiting:
            done = answer(cli, prompt)
            assert done.status == 0, done.err
        answered += waiting
    return answered
