import secrets

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import set_settings
from memoryapp.editing.by_hand import add_entries
from memoryapp.erasure.retention import set_retention
from memoryapp.ingest.suggestions import give_feedback, suggest
from tests.memoryapp.erasure.support import claims, everything
from tests.support.helpers import OTHER_RULE, RULE, session


def test_a_secret_is_kept_from_no_place_where_a_person_or_an_agent_types(store, dream_over, cli):
    password = secrets.token_hex(12)
    typed = f"use postgres://bob:Zq{password}@db.example/x"
    first, second, *_ = dream_over(session(RULE, OTHER_RULE, typed, title=typed, project=typed))
    set_retention(store, None, actor=OPERATOR, logs_questions=True)
    for command in (
        ("approve", first.pk, "--text", typed),
        ("reject", second.pk, "--reason", typed),
        ("recall", typed),
        ("recall", f"#incognito {password}"),
        ("holds", "--place", "--reason", typed),
        ("incognito", "--path", typed),
        ("token", "--name", typed),
        ("case", typed, "--expect", "x"),
    ):
        assert cli(*command).status == 0, command
    suggest(store, typed, actor=OPERATOR, subject=typed, project=typed)
    give_feedback(store, claims(store)[0], "wrong", actor=OPERATOR, note=typed)
    add_entries(store, [f"Also {typed}"], actor=OPERATOR, page=typed, person=typed, project=typed)
    set_settings(store, actor=OPERATOR, instructions=typed)
    assert cli("dream").status == 0
    assert password not in everything(store)
