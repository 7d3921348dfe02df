import json
import re
import shutil
import sys
import threading

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.serving import atomic_folder
from memoryapp.serving.export import refresh, rewrite_all
from memoryapp.serving.profiles import save_profile
from tests.reviewapp.agents.support import contents, remember, retire, withhold, work
from tests.support.helpers import OTHER_RULE, RULE, session, tree, write
from workers.tasks.mirror import nightly


@pytest.fixture
def folder(cli, known, tmp_path):
    assert cli("mirror", tmp_path / "memory").status == 0
    return tmp_path / "memory"


def test_commands_keep_it_in_step_with_main_until_it_is_stopped(folder, cli, store, dream_over):
    dream_over(session(OTHER_RULE))
    assert OTHER_RULE not in str(contents(folder))
    cli("approve", "--all")
    assert contents(folder) == tree(store.repository)
    assert OTHER_RULE in str(contents(folder))
    assert [path.name for path in folder.parent.glob("*memory*")] == ["memory"]

    assert cli("mirror", folder, "--remove", "--json").json == []
    cli("rollback", 2)
    assert OTHER_RULE in str(contents(folder))


def test_the_worker_follows_what_makes_no_version(folder, store, known):
    work(store)
    assert work(store) == 0
    withhold(store, known["search"])
    assert work(store) == 1
    assert not re.search("Oslo|search", str(contents(folder)))
    save_profile(store, "default", actor=OPERATOR, pages=["notes/"])
    work(store)
    assert sorted(contents(folder)) == ["_index.md", "notes/preferences.md"]


def test_a_stray_file_stays_and_does_not_keep_forgotten_words_there(folder, store, known, cli):
    write(folder / "skills" / ".DS_Store", "mine")
    retire(store, known["billing"])
    remember(store, OTHER_RULE, "notes/new.md")
    refresh(store)
    assert contents(folder)["skills/.DS_Store"] == "mine"
    assert ("billing" in str(contents(folder)), OTHER_RULE in contents(folder)["notes/new.md"]) == (False, True)
    assert "file by file" in cli("mirror").out


def test_a_deleted_mirror_is_back_after_the_night(folder, store):
    before = contents(folder)
    shutil.rmtree(folder)
    nightly(store)
    assert contents(folder) == before


def test_an_erasure_rewrites_every_folder_within_its_profile(cli, store, known, tmp_path, monkeypatch):
    plain, narrow, gone = (tmp_path / name for name in ("plain", "narrow", "gone"))
    save_profile(store, "facts", actor=OPERATOR, kinds=["fact"])
    cli("export", plain), cli("export", gone), cli("mirror", narrow, "--profile", "facts")
    cli("mirror", narrow, "--remove")
    shutil.rmtree(gone)
    retire(store, known["search"])
    monkeypatch.chdir(plain)
    rewrite_all(store)
    assert "Oslo" not in str([contents(plain), contents(narrow)])
    assert (RULE in str(contents(plain)), RULE in str(contents(narrow)), gone.exists()) == (True, False, False)


@pytest.mark.skipif(sys.platform not in ("linux", "darwin"), reason="only these swap in one step")
def test_a_reader_never_finds_it_missing(tmp_path):
    folder, misses, done = tmp_path / "memory", [], threading.Event()
    atomic_folder.swap_in(folder, {"a.md": "0"})

    def watch():
        while not done.is_set():
            misses.extend([1] * (not folder.exists()))

    reader = threading.Thread(target=watch)
    reader.start()
    for number in range(50):
        atomic_folder.swap_in(folder, {"a.md": str(number)})
    done.set()
    reader.join()
    assert (misses, contents(folder)) == ([], {"a.md": "49"})


@pytest.mark.parametrize("subject", ["Billing: roll back (v2)", "--Déploiement  à chaud--", "x " * 90, "回滚"])
def test_skills_keep_to_the_agent_skills_format(subject, memory, dream_over, cli, tmp_path):
    memory().suggest("Run `shipit undo --fast`, then tell support.", kind="procedure", subject=subject, project="Shop")
    dream_over()
    cli("approve", "--all"), cli("mirror", tmp_path / "memory")
    [skill] = (tmp_path / "memory" / "skills").glob("*/SKILL.md")
    front = re.match(r"---\nname: (.+)\ndescription: (.+)\n---\n", skill.read_text())
    name, description = map(json.loads, front.groups())
    assert name == skill.parent.name == name.lower()
    assert re.fullmatch(r"(?=.{1,64}$)[^\W_]+(-[^\W_]+)*", name)
    assert 0 < len(description) <= 1024
