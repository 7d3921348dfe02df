import json
import os
import random
import secrets
import string
import sys
import zipfile
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import Forbidden
from memoryapp.ingest.files import ingest
from memoryapp.ingest.transaction import Intake
from memoryapp.models import Source, Turn
from tests.support.helpers import RULE, session, write


def texts(source):
    return [turn.text for turn in source.published_turns()]


def chat(*said):
    return [{"role": ("user", "assistant")[at % 2], "content": words} for at, words in enumerate(said)]


def test_the_same_file_twice_changes_nothing(store, hand_in):
    [first] = hand_in(session("hello"))
    events = store.audit_events.count()
    [again] = hand_in(session("hello"))
    assert (first.state, again.state, again.source.pk) == ("new", "unchanged", first.source.pk)
    assert (Turn.objects.count(), store.audit_events.count()) == (2, events)


def test_a_grown_file_adds_only_its_new_turns_even_repeated_ones(hand_in):
    hand_in(session("go on"))
    [grown] = hand_in(session("go on", "go on"))
    assert (grown.state, grown.source.human_turns) == ("grown", 2)
    assert texts(Source.objects.get()) == ["go on", "Noted.", "go on", "Noted."]


def test_an_older_copy_takes_nothing_away(hand_in):
    hand_in(session("one", "two"))
    [older] = hand_in(session("one"))
    assert (older.state, older.source.turn_count) == ("unchanged", 4)


def test_an_edited_branch_keeps_turn_numbers_and_adds_what_is_new(hand_in):
    hand_in(session("one", "two"))
    hand_in(session("one", "three"))
    assert texts(Source.objects.get()) == ["one", "Noted.", "two", "Noted.", "three"]


def test_sessions_without_ids_are_known_by_their_first_turns(hand_in):
    [first] = hand_in(chat("hi"))
    [grown] = hand_in(chat("hi", "Hello.", "about cats"))
    [namesake] = hand_in(chat("hi", "Hello.", "about dogs"))
    assert (grown.state, grown.source.pk) == ("grown", first.source.pk)
    assert namesake.state == "new"
    assert first.source.external_id not in ("", namesake.source.external_id)


def test_a_rewritten_document_stays_one_source(store, tmp_path):
    for text in ("First thought.\n\nSecond thought.\n", "A better thought.\n\nSecond thought.\n"):
        ingest(store, [write(tmp_path / "notes.md", text)], actor=OPERATOR)
    assert texts(Source.objects.get()) == ["First thought.", "Second thought.", "A better thought."]


def test_a_half_written_last_line_waits_for_next_time(store, tmp_path):
    def line(words):
        message = {"role": "user", "content": words}
        return json.dumps({"type": "user", "sessionId": "abc", "uuid": words, "message": message}) + "\n"

    whole = line("first") + line("second")
    states = []
    for text in (whole[:-20], whole):
        report = ingest(store, [write(tmp_path / "log.jsonl", text)], actor=OPERATOR)
        states += [(each.state, each.source.turn_count) for each in report.sources.values()]
    assert states == [("new", 1), ("grown", 2)]


def test_nothing_of_a_bad_file_goes_in_and_the_others_do(store, hand_in, tmp_path):
    hand_in(session("one"))
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr("a.json", json.dumps(session("one", "grown")))
        archive.writestr("b.json", json.dumps(session("fresh", id="s2")))
        archive.writestr("c.json", json.dumps(session("cut", id="s3"))[:-30])
    good = write(tmp_path / "good.json", session("good", id="s4"))
    report = ingest(store, [tmp_path / "bad.zip", tmp_path / "absent.json", good], actor=OPERATOR)
    assert [problem.path for problem in report.errors] == [str(tmp_path / "bad.zip"), str(tmp_path / "absent.json")]
    assert "c.json" in report.errors[0].message
    assert "No such file" in report.errors[1].message
    assert sorted(Source.objects.values_list("external_id", "turn_count")) == [("s1", 2), ("s4", 2)]
    assert set(Turn.objects.values_list("text", flat=True)) == {"one", "good", "Noted."}


def test_turns_staged_before_a_crash_are_hidden_and_then_cleared(store, hand_in, monkeypatch):
    hand_in(session("one"))
    with monkeypatch.context() as crash:
        crash.setattr(Intake, "_publish", lambda self: None)
        hand_in(session("one", "two"), session("lost", id="s2"))
    assert [texts(source) for source in Source.objects.published()] == [["one", "Noted."]]
    [grown] = hand_in(session("one", "two"))
    assert (grown.state, Source.objects.count(), Turn.objects.count()) == ("grown", 1, 4)


def test_a_picture_is_passed_over_in_a_folder_and_an_error_when_named(store, tmp_path):
    picture = write(tmp_path / "in" / "session.json", session("hello")).with_name("cat.png")
    picture.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    walked, named = (ingest(store, [path], actor=OPERATOR) for path in (picture.parent, picture))
    assert (len(walked.sources), len(walked.skipped), walked.errors) == (1, 1, [])
    assert [problem.path for problem in named.errors] == [str(picture)]


def test_a_missing_date_falls_back_to_the_files_and_is_marked(store, hand_in, tmp_path):
    then = datetime(2025, 5, 4, 3, 2, tzinfo=UTC)
    os.utime(path := write(tmp_path / "chat.json", chat("hi")), (0, then.timestamp()))
    [undated] = ingest(store, [path], actor=OPERATOR).sources.values()
    [dated] = hand_in(session("hello"))
    assert (undated.source.started_at, undated.source.date_from_file) == (then, True)
    assert (dated.source.started_at.isoformat(), dated.source.date_from_file) == ("2026-03-01T09:00:00+00:00", False)


def test_project_person_and_outcome_are_kept(hand_in):
    [own] = hand_in(session("hello", project="atlas", outcome="failure"))
    [named] = hand_in(session("hello", id="s2", project="atlas"), project="beacon")
    assert (own.source.project, own.source.outcome, named.source.project) == ("atlas", "failure", "beacon")
    assert own.source.turns.get(number=0).speaker == "Ines"


def test_secrets_are_redacted_in_every_field(hand_in):
    token = "ghp_" + "".join(secrets.choice(string.ascii_letters) for _ in range(36))
    transcript = session(f"use {token} for now", id=token, title=f"About {token}", project=token)
    transcript["messages"][0]["name"] = token
    hand_in(transcript)
    stored = str([*Source.objects.values(), *Turn.objects.values()])
    assert token[4:] not in stored
    assert "use [REDACTED:" in stored


def test_the_same_session_in_two_stores_is_two_sources(hand_in):
    [here], [there] = hand_in(session(RULE)), hand_in(session(RULE), into=ensure_store("other"))
    assert (here.state, there.state) == ("new", "new")


def test_a_reviewer_cannot_hand_in_sessions(hand_in, user_with):
    with pytest.raises(Forbidden, match="hand in sessions"):
        hand_in(session("hello"), actor=Actor.of(user_with("reviewer")))


def test_undated_sessions_that_part_late_stay_apart(hand_in):
    start = [f"step {number}" for number in range(12)]
    assert [each.state for each in hand_in(chat(*start, "left"), chat(*start, "right"))] == ["new", "new"]


def test_documents_that_start_alike_or_lie_in_other_projects_stay_apart(store, tmp_path):
    template = "".join(f"Paragraph {number}.\n\n" for number in range(10))
    files = [
        ("a", template + "Use pnpm.", "atlas"),
        ("b", template + "Use yarn.", "atlas"),
        ("c", template + "Use pnpm.", "beacon"),
    ]
    for name, text, project in [*files, ("copy", *files[0][1:])]:
        ingest(store, [write(tmp_path / name / "AGENTS.md", text)], actor=OPERATOR, project=project)
    assert [(s.project, texts(s)[10:]) for s in Source.objects.order_by("pk")] == [(p, [t[-9:]]) for _, t, p in files]


def test_a_paragraph_that_comes_back_is_news_of_today(store, tmp_path):
    for tool in ("pnpm", "yarn", "pnpm"):
        ingest(store, [write(tmp_path / "n.md", f"---\ndate: 2020-01-02\n---\n\nUse {tool}.\n")], actor=OPERATOR)
    turns = Source.objects.get().published_turns()
    assert [(turn.text, turn.at.year > 2020) for turn in turns] == [
        ("Use pnpm.", False),
        ("Use yarn.", True),
        ("Use pnpm.", True),
    ]


def test_two_members_may_use_the_same_id(hand_in, user_with):
    for name in ("ann", "bob"):
        hand_in(session(f"I am {name}"), actor=Actor.of(user_with("member", name)))
    assert [texts(source)[0] for source in Source.objects.order_by("pk")] == ["I am ann", "I am bob"]


TEXT_FILES = {
    "cookbook": "SESSION s1: CI (agent helper; created 2026-03-01T09:00:00Z)\n\n=== primary thread t1: helper ===\n\n"
    "USER:\nRun the tests.\nAll of them.\n\nAGENT:\nThey pass.\n\nAll twelve do.\n\nUSER:\nGood.\n",
    "aider": "# aider chat started at 2026-03-01 09:00:00\n\n> Aider v0.80.0  \n\n#### Run the tests.  \n\n"
    "They pass.\n\nAll twelve do.\n\n#### Good.  \n",
}


@pytest.mark.parametrize("whole", TEXT_FILES.values(), ids=TEXT_FILES)
def test_a_text_file_read_while_it_is_written_ends_as_if_read_once(store, hand_in, whole):
    [once] = hand_in(whole, into=ensure_store("other"))
    sizes = range(whole.index("Run the tests.") + 17, len(whole), 3)
    for size in (*sizes, len(whole), whole.index("All twelve")):
        hand_in(whole[:size])
    assert texts(store.sources.get()) == texts(once.source)


def test_a_cut_turn_that_a_dream_has_read_gets_its_rest_as_a_turn(store, hand_in, dream_over):
    whole = TEXT_FILES["cookbook"]
    dream_over(whole[: whole.index("All twelve")])
    assert [each.state for each in (*hand_in(whole), *hand_in(whole))] == ["grown", "unchanged"]
    assert texts(store.sources.get())[-3:] == ["They pass.", "All twelve do.", "Good."]


def test_a_secret_that_a_later_turn_explains_leaves_the_unread_turns_too(hand_in):
    password = f"Kx7{secrets.token_hex(3)}Qp"
    hand_in(session(f"Try {password} on the staging box"))
    hand_in(session(f"Try {password} on the staging box", f"The password is {password}"))
    assert password not in str(texts(Source.objects.get()))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_repository_whose_name_is_no_text_is_read(store, tmp_path):
    repository = tmp_path / "in" / os.fsdecode(b"r\xff")
    (repository / ".git").mkdir(parents=True)
    write(repository / "notes.md", RULE)
    assert ingest(store, [tmp_path / "in"], actor=OPERATOR).errors == []
    assert Source.objects.get().project == "r\ufffd"


def test_a_bug_that_one_file_brings_out_does_not_stop_the_others(store, tmp_path, monkeypatch):
    real = Intake._describe
    monkeypatch.setattr(Intake, "_describe", lambda *args: 1 / 0 if args[1].external_id == "s1" else real(*args))
    paths = [write(tmp_path / name, session(RULE, id=name)) for name in ("s1", "s2")]
    [problem] = ingest(store, paths, actor=OPERATOR).errors
    assert (problem.path, Source.objects.get().external_id) == (str(paths[0]), "s2")


def test_an_export_of_many_sessions_is_stored_in_order_with_its_repeats_joined(store, tmp_path, monkeypatch):
    monkeypatch.setattr("memoryapp.ingest.staging.TURNS_PER_TRANSACTION", 5)
    copies = [session("one", id="a"), session("b", id="b"), session("one", "two", id="a")]
    copies += [session(*"cdefghij", id="c"), session("hidden", id="d", incognito=True), session("b", "more", id="b")]
    report = ingest(store, [write(tmp_path / "all.json", copies)], actor=OPERATOR)
    found = [(each.source.external_id, each.state, texts(each.source)[::2]) for each in report.sources.values()]
    assert found == [
        ("a", "new", ["one", "two"]),
        ("b", "new", ["b", "more"]),
        ("c", "new", list("cdefghij")),
        ("d", "incognito", []),
    ]
    assert Turn.objects.count() == sum(source.turn_count for source in Source.objects.published()) == 24


def test_sessions_that_are_sent_again_open_no_transaction_each(transactional_db, hand_in):
    def transactions(count):
        export = [session("hello", id=f"s{number}") for number in range(count)]
        hand_in({"sessions": export})
        with CaptureQueriesContext(connection) as queries:
            assert {each.state for each in hand_in({"sessions": export})} == {"unchanged"}
        return sum(query["sql"].startswith("BEGIN") for query in queries)

    assert transactions(5) == transactions(1)


def some_files(chance):
    """Copies of a few sessions, grown, cut and excluded, among notes and bad files."""
    for _ in range(12):
        said = ["one", "two", "three"][: chance.randint(1, 3)]
        yield chance.choice(
            [
                ("json", session(*said, id=chance.choice("abc"), incognito=chance.random() < 0.1)),
                ("json", session(*said, id="", day=chance.randint(1, 2))),
                ("json", chat(*said, *["#incognito"] * (chance.random() < 0.1))),
                ("json", [session("fine", id="d"), {"id": "e", "messages": "broken"}]),
                ("md", "\n\n".join(f"We agreed on plan {words}." for words in said)),
            ]
        )


@pytest.mark.parametrize("seed", range(10))
def test_small_files_stored_together_end_as_if_stored_one_by_one(tmp_path, monkeypatch, db, seed):
    chance, stores, reports = random.Random(seed), [ensure_store("together"), ensure_store("singly")], [[], []]
    for _ in range(2):
        for number, (suffix, content) in enumerate(some_files(chance)):
            write(tmp_path / "in" / f"{number:02}.{suffix}", content)
        for store, told, small in zip(stores, reports, (10**6, -1), strict=True):
            monkeypatch.setattr("memoryapp.ingest.files.SMALL_BYTES", small)
            report = ingest(store, [tmp_path / "in"], actor=OPERATOR)
            told += [[each.state for each in report.sources.values()], report.errors]

    def held(store):
        sources = store.sources.order_by("pk")
        turns = [list(each.turns.order_by("number").values_list("role", "text", "at")) for each in sources]
        return list(sources.values_list("format", "path", "is_incognito", "is_published", "turn_count")), turns

    assert reports[0] == reports[1]
    assert held(stores[0]) == held(stores[1])
    assert stores[0].erasures.count() == stores[1].erasures.count()


def test_each_file_that_excludes_a_stored_session_has_its_own_receipt(store, hand_in, tmp_path):
    hand_in(session(RULE, id="a"), session(RULE, id="b"))
    for name in "abc":
        write(tmp_path / "later" / f"{name}.json", session(RULE, id=name, incognito=name != "c"))
    report = ingest(store, [tmp_path / "later"], actor=OPERATOR)
    assert [each.state for each in report.sources.values()] == ["incognito", "incognito", "new"]
    assert [len(each.source_ids) for each in store.erasures.all()] == [1, 1]


def test_small_files_share_their_transactions(store, tmp_path):
    for number in range(50):
        write(tmp_path / "in" / f"{number}.json", session(RULE, id=f"s{number}"))
    with CaptureQueriesContext(connection) as queries:
        assert len(ingest(store, [tmp_path / "in"], actor=OPERATOR).sources) == 50
    assert sum(each["sql"].startswith("SAVEPOINT") for each in queries) < 10


@pytest.mark.parametrize("at", ["2026-03-01T09:00:00Z", "2026-03-01T09:00:00.250+02:00"])
def test_a_turn_is_found_by_its_time(hand_in, at):
    hand_in(session("hello") | {"started_at": at})
    assert Turn.objects.filter(at=datetime.fromisoformat(at)).count() == 2
