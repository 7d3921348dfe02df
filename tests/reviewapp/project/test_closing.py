"""A command that closes sessions to agents says so."""

import pytest

from memoryapp.access.permissions import OPERATOR
from reviewapp.review.decisions import approve
from tests.support.helpers import RULE, session


@pytest.mark.parametrize("command", [["forget"], ["edit", "--text", "The office plants are watered on Mondays."]])
def test_forget_and_edit_name_the_session_that_they_closed(cli, store, dream_over, command):
    [change] = dream_over(session(RULE))
    approve(store, [change.pk], actor=OPERATOR)
    source = store.sources.get().pk
    told = cli(*command, change.entry_id).out
    assert f"Source {source} is now closed" in told
    assert f"`dreamdesk reopen {source}`" in told
    assert "closed" not in cli(*command, change.entry_id).out


def test_forgetting_what_no_session_said_closes_none(cli):
    [entry] = cli("add", RULE, "--json").json["entries"]
    told = cli("forget", entry).out
    assert told.startswith("Forgotten")
    assert "closed" not in told
