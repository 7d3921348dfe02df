"""Once a command has been replaced, no way in serves it as if it held."""

import json

from memoryapp.access.permissions import OPERATOR
from memoryapp.serving.export import export
from reviewapp.review.decisions import approve_all
from reviewapp.review.undoing import undo
from tests.reviewapp.agents.support import contents
from tests.support.helpers import session

OLD, NEW = "shipit undo billing --last", "relctl revert billing --safe"


def used(command, id, project="platform"):
    """A session that only mentions the command, so that no claim rests on it."""
    messages = [
        {"role": "user", "name": "Ines", "content": "Could you take back this morning's release?"},
        {"role": "assistant", "content": f"The release went back with `{command}` a minute ago."},
    ]
    title = f"Going back with `{command}`"
    return {"id": id, "title": title, "project": project, "started_at": "2026-03-02T09:00:00Z", "messages": messages}


def everything(memory, project):
    pages = [memory.read_page(page["path"])["text"] for page in memory.list_pages(project=project)]
    answers = [memory.recall("release billing shipit undo", deep=deep, project=project) for deep in (False, True)]
    return json.dumps([pages, answers, memory.grep(".", project=project), memory.opening_note(project=project)])


def test_a_replaced_command_leaves_summaries_and_passages(store, dream_over, memory, tmp_path):
    dream_over(session(f"Remember that the rollback command for billing is `{OLD}`.", project="platform"))
    approve_all(store, actor=OPERATOR)
    dream_over(used(OLD, "here"), used(OLD, "elsewhere", "mill"), used(f"{OLD}-good", "longer"))
    approve_all(store, actor=OPERATOR)
    assert memory().grep(f"`{OLD}`", under="sessions/", project="platform")["count"] == 1

    said = f"The rollback command for billing is now `{NEW}`."
    [change] = dream_over(session(said, id="s2", day=3, project="platform"))
    approve_all(store, actor=OPERATOR)
    served = everything(memory(), "platform")
    assert (NEW in served, f"`{OLD}`" in served, f"`{OLD}-good`" in served) == (True, False, True)
    assert f"`{OLD}`" in everything(memory(), "mill")

    export(store, tmp_path / "out", actor=OPERATOR)
    lines = [line for text in contents(tmp_path / "out").values() for line in text.splitlines() if f"`{OLD}`" in line]
    assert sorted(line.split()[1] for line in lines if "project platform" in line) == ["SUPERSEDED:"]

    undo(store, [change.pk], actor=OPERATOR)
    assert memory().grep(f"`{OLD}`", under="sessions/", project="platform")["count"] == 1
