from datetime import time

import pytest

from memoryapp.access.permissions import OPERATOR, SCHEDULE, Actor
from memoryapp.core.errors import Forbidden
from memoryapp.ingest.watched_folders import read_watched_folders, watch
from tests.support.helpers import RULE, session, write

URL = "/s/default/settings/"
FORM = {"dream_time": "04:30", "zone": "Asia/Tokyo", "minimum_turns": 20, "instructions": "Keep ports.\r\nSkip jokes."}
FORM |= {"stale_days": 45, "most_entries": 900, "restore_days": 60}


@pytest.fixture
def owner(client, user_with):
    client.force_login(user := user_with("owner"))
    return Actor.of(user)


@pytest.fixture
def root(tmp_path, configure):
    configure(watch_roots=(str(tmp_path / "open" / "{store}"),))
    return write(tmp_path / "open" / "default" / "a.json", session(RULE)).parent


def test_settings_are_saved_and_audited_without_their_words(client, store, owner):
    assert client.post(URL, FORM).status_code == 302
    store.refresh_from_db()
    assert store.next_night_at.astimezone(store.tzinfo).time() == time(4, 30)
    assert (store.zone, store.minimum_turns, store.instructions) == ("Asia/Tokyo", 20, "Keep ports.\nSkip jokes.")
    numbers = {"stale_days": 45, "most_entries": 900, "restore_days": 60}
    assert {name: getattr(store, name) for name in numbers} == numbers
    assert store.audit_events.get(action="settings.set").details == {"instructions": "changed", **numbers}
    client.post(URL, FORM)
    assert store.audit_events.filter(action__in=["settings.set", "schedule.set"]).count() == 2


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"zone": "Mars"}, "not a time zone"),
        ({"restore_days": 0}, "equal to 1"),
        ({"instructions": "x " * 2500}, "Shorten"),
    ],
)
def test_a_bad_setting_saves_none_and_keeps_what_was_typed(client, store, owner, bad, cause):
    page = client.post(URL, FORM | bad).text
    assert cause in page
    assert 'value="900"' in page
    store.refresh_from_db()
    assert (store.most_entries, store.minimum_turns) == (5000, 1)


def test_an_owner_watches_a_folder_under_a_root(client, store, owner, root):
    assert client.post(f"{URL}folders/", {"path": root, "project": "atlas"}).status_code == 302
    read_watched_folders(store, actor=SCHEDULE)
    assert store.sources.get().project == "atlas"
    assert "1 file read" in client.get(f"{URL}folders/").text
    client.post(f"{URL}folders/{store.watched_folders.get().pk}/remove/")
    assert not store.watched_folders.exists()


def test_nothing_outside_the_roots_can_be_named(store, owner, root, tmp_path):
    private = write(tmp_path / "open" / "default-two" / "b.json", session(RULE)).parent
    (root / "link").symlink_to(private)
    for folder in (private, root / ".." / "default-two", root / "link", tmp_path / "missing"):
        with pytest.raises(Forbidden, match="Only the operator"):
            watch(store, folder, actor=owner)


def test_a_link_in_a_watched_folder_does_not_lead_out(store, owner, root, tmp_path):
    (root / "b.json").symlink_to(write(tmp_path / "private.json", session(RULE, id="private")))
    watch(store, root, actor=owner)
    read_watched_folders(store, actor=SCHEDULE)
    assert [source.external_id for source in store.sources.all()] == ["s1"]


def test_a_root_that_is_taken_back_closes_owners_folders_only(store, owner, root, tmp_path, configure):
    watch(store, root, actor=owner)
    watch(store, write(tmp_path / "mine" / "c.json", session(RULE, id="operators")).parent, actor=OPERATOR)
    configure(watch_roots=())
    report = read_watched_folders(store, actor=SCHEDULE)
    assert [problem.path for problem in report.errors] == [str(root)]
    assert [source.external_id for source in store.sources.all()] == ["operators"]
