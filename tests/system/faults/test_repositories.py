import shutil

from tests.support.helpers import git
from tests.system.faults.story import PHASES, Commands, memory, owe_a_night, rest


def lock(repository):
    for name in ("refs/heads/main.lock", "HEAD.lock", "packed-refs.lock"):
        (repository / name).touch()


def corrupt(repository):
    for file in repository.glob("objects/*/*"):
        file.unlink()
        file.write_bytes(b"not an object")


def corrupt_an_old_page(repository):
    """Nothing that writes to the repository reads it."""
    sha = git(repository, "rev-parse", "main:_index.md")
    file = repository / "objects" / sha[:2] / sha[2:]
    file.unlink()
    file.write_bytes(b"not an object")


def repository_of(site):
    [repository] = site.home.glob("repositories/*.git")
    return repository


def test_the_next_write_mends_a_repository(stage):
    with stage.run(Commands) as run:
        run.story.do("ingest")
        for phase, damage in zip(PHASES[1:], (shutil.rmtree, lock, corrupt, corrupt), strict=True):
            damage(repository_of(run.site))
            run.do(phase)


def test_the_night_mends_damage_that_no_write_meets(deployment):
    with deployment.site() as site:
        site.json("watch", deployment.prepared.folder / "watched", "--remove")
        before = memory(site)["git"]
        corrupt_an_old_page(repository_of(site))
        assert site.run("verify").status == 1
        owe_a_night(site)
        site.serve("worker", "beat")
        rest(site)
        assert (memory(site)["git"], site.json("verify")) == (before, {"findings": []})
