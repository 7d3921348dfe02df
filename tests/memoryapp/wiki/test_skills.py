"""A SKILL.md gives Claude Code nothing to fill in, attach or run. The procedures are model-written."""

import re
from importlib import import_module

import pytest
from django.apps import apps

from memoryapp.access.permissions import OPERATOR
from memoryapp.serving.export import export
from memoryapp.wiki.skills import inert
from reviewapp.agents.local import LocalMemory
from reviewapp.auditing.verification import verify_store
from reviewapp.repository.projection import project
from tests.support.helpers import tree
from tests.support.proposals import remember

SKILL, EXACT = "skills/ports/SKILL.md", "skills/ports/exact.md"
# What Claude Code's manual says that it acts on. Only a single backslash escapes an argument.
LIVE = re.compile(r"(?:(?<!\\)|(?<=\\\\))\$(?:\d|ARGUMENTS)|\$\{CLAUDE_|!`|```!|(?<!\S)@\S")
PROCEDURES = [
    "List them with `ss -ltn | awk '{print $4}'`.",
    r'Over SSH, run `ssh gate "awk \"{print \$1}\" hosts"`.',
    "The template takes $ARGUMENTS, $ARGUMENTS[0] and ${CLAUDE_SESSION_ID}.",
    "Check first: !`make ports` and then ```! make clean```.",
    "Never write `as!` or `try!` there.",
    "Compare with @~/.config/ports first.",
]


def skill(store, text):
    return remember(store, text, page=SKILL, content={"kind": "procedure"})


def test_a_skill_is_inert_in_git_and_in_a_folder_and_keeps_its_exact_words(store, tmp_path):
    for text in PROCEDURES:
        skill(store, text)
    project(store)
    export(store, tmp_path / "memory", actor=OPERATOR)
    for files in (tree(store.repository), {name: (tmp_path / "memory" / name).read_text() for name in (SKILL, EXACT)}):
        assert LIVE.findall(files[SKILL]) == []
        assert r"awk '{print \$4}'" in files[SKILL]
        assert "(exact.md)" in files[SKILL]
        assert [text for text in PROCEDURES if text not in files[EXACT]] == []
    assert verify_store(store) == []


def test_a_tool_reads_the_page_as_it_was_approved(store):
    skill(store, PROCEDURES[0])
    assert PROCEDURES[0] in LocalMemory.on_this_machine(store).read_page(SKILL)["text"]


@pytest.mark.parametrize("text", ["Run `echo $HOME ${1} $(date)`!", "Mail ops@example.org if `a != b`."])
def test_what_is_not_live_is_left_alone(store, text):
    skill(store, text)
    project(store)
    assert (inert(text), EXACT in tree(store.repository)) == (text, False)


@pytest.mark.parametrize(("text", "is_rebuilt"), [(PROCEDURES[0], True), ("Run `make ports`.", False)])
def test_only_a_store_with_a_live_skill_is_built_afresh_on_upgrading(store, text, is_rebuilt):
    skill(store, text)
    project(store)
    import_module("reviewapp.migrations.0007_removals_and_skills").forget_commits(apps, None)
    assert store.versions.exclude(commit="").exists() != is_rebuilt
