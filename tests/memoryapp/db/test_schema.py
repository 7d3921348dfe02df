import json

from tests.support.helpers import Desk

DESCRIBE = """
import json
from django.db import connection

found, tables = connection.introspection, {}
with connection.cursor() as cursor:
    for table in found.table_names():
        columns = {column.name: repr(column) for column in found.get_table_description(cursor, table)}
        rules = sorted(repr(rule) for rule in found.get_constraints(cursor, table).values())
        cursor.execute(f"SELECT count(*) FROM {table}")
        tables[table] = {"columns": columns, "rules": rules, "rows": cursor.fetchone()[0]}
print(json.dumps(tables))
"""


def test_a_new_database_is_what_the_migrations_would_make(desk, tmp_path_factory):
    replayed = Desk(tmp_path_factory.mktemp("replayed"))
    assert replayed.run("migrate").returncode == 0
    ours, theirs = (json.loads(one.run("shell", "--no-imports", "-c", DESCRIBE).stdout) for one in (desk, replayed))
    assert ours["memoryapp_turn"]["rules"]
    assert ours == theirs
    indexes = "indexdef FROM pg_indexes" if "DREAMDESK_DATABASE_URL" in desk.env else "sql FROM sqlite_master"
    made, due = ({sql for [sql] in one.sql(f"SELECT {indexes}") if "INDEX " in (sql or "")} for one in (desk, replayed))
    assert made == due
