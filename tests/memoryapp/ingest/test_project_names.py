"""Repositories with different remotes are different projects, on every way in and out."""

import json

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.ingest.incognito_rules import add_rule
from memoryapp.ingest.project_detection import remote_in
from memoryapp.ingest.project_names import ProjectNames
from memoryapp.recall import recall
from reviewapp.review.decisions import approve_all
from tests.support.helpers import RULE, session, write

ACME, GLOBEX = "git@github.com:acme/api.git", "https://github.com/globex/api"


def rollout(id, folder, remote=None):
    header = {"id": id, "cwd": folder, "git": {"repository_url": remote}}
    records = [("session_meta", header), ("event_msg", {"type": "user_message", "message": f"Look at {id}."})]
    return "".join(json.dumps({"type": kind, "payload": payload}) + "\n" for kind, payload in records)


def clone(folder, remote):
    write(folder / ".git" / "config", f'[remote "origin"]\n\turl = {remote}\n')
    return folder.resolve()


def projects(results):
    return [result.source.project for result in results]


@pytest.mark.parametrize(
    "forms",
    [
        (ACME, "https://ada:word@GitHub.com/acme/api/", "ssh://git@ssh.github.com:443/acme/api.git"),
        (ACME, "git@github.com-work:acme/api", "git://github.com/acme/api"),
        ("git@ssh.dev.azure.com:v3/acme/shop/api", "https://acme@dev.azure.com/acme/shop/_git/api"),
        ("ssh://git@code.example.com:7999/acme/api.git", "https://code.example.com/scm/acme/api.git"),
    ],
)
def test_the_forms_of_one_remote_agree(forms):
    assert len(set(map(remote_in, forms))) == 1
    assert "@" not in remote_in(forms[0])


@pytest.mark.parametrize("folders", [("/srv/a/api", "/srv/b/api", "/srv/c/api"), ("/workspace/api",) * 3])
def test_each_remote_has_a_name_of_its_own_and_keeps_it(hand_in, folders):
    remotes, names = (ACME, GLOBEX, "git@gitlab.com:globex/api"), ["api", "globex/api", "gitlab.com/globex/api"]
    assert projects(hand_in(*map(rollout, "abc", folders, remotes))) == names
    others = ("https://github.com/Acme/API.git", "git@github.com:globex/api.git", "https://gitlab.com/globex/api")
    assert projects(hand_in(*map(rollout, "def", ("/home/bo/x", "/home/bo/api", ""), others))) == names


def test_one_remotes_port_does_not_replace_the_others(store, night, tmp_path):
    folders = [clone(tmp_path / "a" / "api", ACME), clone(tmp_path / "b" / "api", GLOBEX)]
    for folder, port in zip(folders, (8080, 9090), strict=True):
        night(f"fact port: The server listens on port {port}", cwd=str(folder))
        approve_all(store, actor=OPERATOR)
    found = [recall(store, "server port", project=ProjectNames(store).at(folder)) for folder in folders]
    assert [[entry.text[-4:] for entry in entries] for entries in found] == [["8080"], ["9090"]]


@pytest.mark.parametrize("is_on_disk", [True, False])
def test_a_store_of_release_0_4_keeps_its_names(store, hand_in, tmp_path, is_on_disk):
    old = str(clone(tmp_path / "api", ACME)) if is_on_disk else "/srv/old/api"
    hand_in(rollout("a", old, ACME), rollout("b", "/srv/checkout"))
    store.sources.update(remote="")
    later = [rollout("c", old, ACME), rollout("d", "/srv/new/api", GLOBEX)]
    found = hand_in(*(later[::-1] if is_on_disk else later), rollout("e", "/srv/checkout", "git@example.com:a/kiln"))
    assert {r.source.external_id: r.source.project for r in found} == {"c": "api", "d": "globex/api", "e": "checkout"}


def test_a_project_can_be_named_by_its_remotes_url(store, hand_in):
    hand_in(rollout("a", "/srv/a/api", ACME))
    assert projects(hand_in(session(RULE), project=GLOBEX)) == ["globex/api"]
    names = [ProjectNames(store).named(asked).name for asked in ("git://github.com/acme/api", GLOBEX, "acme/api")]
    assert names == ["api", "globex/api", "acme/api"]


def test_a_rule_for_a_name_covers_every_remote_of_that_name(store, hand_in):
    hand_in(rollout("a", "/srv/a/api", ACME))
    add_rule(store, "project", "api", actor=OPERATOR)
    assert hand_in(rollout("b", "/srv/b/api", GLOBEX))[0].state == "incognito"
