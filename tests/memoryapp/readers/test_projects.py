import pytest

from memoryapp.core.transcripts import Transcript
from memoryapp.ingest.project_detection import Project, find_project
from tests.memoryapp.readers.samples import (
    AIDER,
    COOKBOOK_TEXT,
    DOCUMENT,
    SPECSTORY,
    native,
    read_all,
    read_one,
)


def project_of(folder, known_roots=None, **fields):
    return find_project(Transcript("codex", [], folder=folder, **fields), None, known_roots or {})


@pytest.fixture
def repository(tmp_path):
    root = tmp_path.resolve() / "checkout"
    (root / ".git/worktrees/fix").mkdir(parents=True)
    (root / ".git/config").write_text('[remote "origin"]\n\turl = git@example.com:ada/kiln.git\n')
    (root / "deep/down").mkdir(parents=True)
    return root


@pytest.mark.parametrize(
    "folder",
    [
        *("/home/ada/kiln", "/home/ada/src/kiln/", "/Users/ada/kiln/packages/web", "c:\\Users\\Ada\\kiln\\tests"),
        *("/srv/kiln/.claude/worktrees/a/ui", "/srv/kiln/.worktrees/1", "/srv/kiln-worktrees/fix"),
        *("/home/ada/.codex/worktrees/9f/kiln/ui", "/home/ada/.cursor/worktrees/kiln/abc"),
    ],
)
def test_subfolders_and_worktrees_fold_in(folder):
    assert project_of(folder).name == "kiln"


@pytest.mark.parametrize(
    "folder",
    [
        *("", "/", "/root", "/home/ada", "C:\\Users\\Ada", "D:\\", "/Users/ada/Desktop", "/home/ada/.config"),
        *("/tmp", "/tmp/x1", "/private/var/folders/a/T/b", "C:\\Users\\Ada\\AppData\\Local\\Temp\\x"),
    ],
)
def test_home_and_temporary_folders_are_no_project(folder):
    assert project_of(folder) == Project()


def test_own_project_comes_first():
    assert project_of("/srv/kiln", project="Glazes").name == "Glazes"


def test_remote_marks_the_root_and_gives_away_no_token():
    assert project_of("/srv/kiln/ui", repository_url="https://example.com/ada/kiln.git/") == Project(
        "kiln", "/srv/kiln"
    )
    assert project_of("", repository_url="https://ada:word@example.com") == Project()


def test_tools_agree_whichever_comes_first():
    without_remote, with_remote = {"in_repository": True}, {"repository_url": "git@example.com:ada/kiln"}
    for one, other in [(without_remote, with_remote), (with_remote, without_remote)]:
        first = project_of("C:\\code\\clone", **one)
        assert project_of("/c:/code/clone/ui", {first.root: first.name}, **other) == first


def test_repository_on_disk(repository):
    worktree = repository.parent / "elsewhere"
    worktree.mkdir()
    (worktree / ".git").write_text(f"gitdir: {repository}/.git/worktrees/fix\n")
    for folder in (repository / "deep/down", worktree, repository / ".worktrees/deleted"):
        assert project_of(str(folder)) == Project("kiln", str(repository))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (DOCUMENT, "deep/notes.md"),
        (SPECSTORY, "deep/a.md"),
        (AIDER.replace("kiln/", "tool/"), ".aider.chat.history.md"),
    ],
    ids=["document", "specstory", "aider"],
)
def test_files_belong_to_the_repository_around_them(content, name, repository):
    assert find_project(read_all(content)[0], repository / name, {}) == Project("kiln", str(repository))


def test_a_chat_does_not_belong_to_the_repository_it_was_saved_in(repository):
    assert find_project(read_one(native()), repository / "a.json", {}) == Project()


def test_project_shown_by_commands():
    assert find_project(read_one(COOKBOOK_TEXT), None, {}).name == "kiln"


def test_notes_belong_to_the_project_that_their_heading_names(tmp_path):
    notes = read_one("# Some notes on kiln")
    assert find_project(notes, tmp_path / "kiln/a.md", {}).name == "kiln"
    assert find_project(notes, None, {"/srv/kiln": "kiln"}).name == "kiln"
    assert find_project(notes, tmp_path / "notes/a.md", {}) == Project()
