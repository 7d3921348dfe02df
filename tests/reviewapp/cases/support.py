"""What the tests of cases share. The sentences are model-written."""

from django.db import connection

from memoryapp.access.permissions import OPERATOR
from reviewapp.cases.flagging import flag_now
from reviewapp.cases.saving import save_case

PORT = "Which port does the gateway listen on?"


def save(store, question=PORT, expect=(), forbid=(), **more):
    expect, forbid = ([each] if isinstance(each, str) else each for each in (expect, forbid))
    return save_case(store, question, actor=OPERATOR, expect=expect, forbid=forbid, **more)


def risk_of(change):
    """Once the job that waits has been done."""
    flag_now(change.store)
    change.refresh_from_db()
    return change.risk, change.risk_reason


def every_row():
    with connection.cursor() as cursor:
        names = connection.introspection.table_names()
        return {name: sorted(map(repr, cursor.execute(f'SELECT * FROM "{name}"').fetchall())) for name in names}
