"""What was rewound is not learned from, whenever the session was stored."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.models import Turn
from memoryapp.sources.rewound_turns import REASON
from reviewapp.review.decisions import approve, approve_all
from tests.memoryapp.readers.samples import chatgpt, claude, codex_header, event, lines, node
from tests.support.helpers import write
from workers.organizer import job

pytestmark = pytest.mark.usefixtures("script")
FIRST, WRONG, RIGHT = "fact: The kiln is in room 4.", "fact: Deploys are on Fridays.", "fact: Glazes are on shelf 2."
ID = "0b0e7c1c-5d0a-4c55-9d53-0d6f1f6f6a11"


def at(minute):
    return f"2026-03-14T09:{minute:02}:00Z"


def claude_code(*prompts):
    """Each prompt after the second takes the place of the one before it."""
    records = []
    for number, words in enumerate(prompts):
        fields = {"sessionId": ID, "timestamp": at(number)}
        records.append(claude("user", words, uuid=f"u{number}", parentUuid="a0" if number else None, **fields))
        records.append(claude("assistant", "Noted.", uuid=f"a{number}", parentUuid=f"u{number}", **fields))
    return lines(*records)


def codex(*prompts):
    records = [codex_header(id=ID)]
    for number, words in enumerate(prompts):
        records += [event("thread_rolled_back", num_turns=1)] * (number > 1)
        said = (event("user_message", message=words), event("agent_message", message="Noted."))
        records += [record | {"timestamp": at(number)} for record in said]
    return lines(*records)


def export(*prompts, shown=-1, is_pruned=False):
    mapping, shown = {}, shown % len(prompts)
    for number, words in enumerate(prompts):
        if not is_pruned or number in (0, shown):
            mapping[f"u{number}"] = node("a0" if number else None, "user", words, create_time=at(number))
            mapping[f"a{number}"] = node(f"u{number}", "assistant", "Noted.", create_time=at(number))
    return chatgpt(ID, mapping=mapping, current_node=f"a{shown}")


def pruned_export(*prompts):
    return export(*prompts, is_pruned=True)


def claude_ai(*prompts):
    messages = []
    for number, words in enumerate(prompts):
        links = (
            ("human", words, f"u{number}", "a0" if number else None),
            ("assistant", "Noted.", f"a{number}", f"u{number}"),
        )
        messages += [
            {"sender": sender, "text": text, "uuid": uuid, "parent_message_uuid": parent, "created_at": at(number)}
            for sender, text, uuid, parent in links
        ]
    return {"uuid": ID, "chat_messages": messages}


every_format = pytest.mark.parametrize("log", [claude_code, codex, export, pruned_export, claude_ai])


def texts(changes):
    return {f"fact: {change.text}" for change in changes}


def typed():
    return list(Turn.objects.exclude(text="Noted.").order_by("number").values_list("role", "text"))


@every_format
def test_what_was_rewound_before_it_came_is_not_stored(log, dream_over):
    assert texts(dream_over(log(FIRST, WRONG, RIGHT))) == {FIRST, RIGHT}
    assert typed() == [("human", FIRST), ("human", RIGHT)]


@every_format
def test_stored_turns_that_are_rewound_before_a_dream_are_not_learned_from(log, hand_in, dream_over):
    hand_in(log(FIRST, WRONG))
    [result] = hand_in(log(FIRST, WRONG, RIGHT))
    assert (result.state, result.turns_rewound) == ("grown", 2)
    for copy in (log(FIRST, WRONG, RIGHT), log(FIRST, WRONG)):
        assert [result.state for result in hand_in(copy)] == ["unchanged"]
    assert texts(dream_over()) == {FIRST, RIGHT}
    assert typed() == [("human", FIRST), ("rewound", WRONG), ("human", RIGHT)]


@every_format
def test_a_pending_change_on_rewound_turns_needs_its_own_approval(log, store, dream_over, cli, tmp_path):
    dream_over(log(FIRST, WRONG))
    assert (
        "Rewound since they were stored: 2 turns" in cli("ingest", write(tmp_path / "a", log(FIRST, WRONG, RIGHT))).out
    )
    dream_over()
    wrong = store.changes.get(text__contains="Fridays")
    assert (wrong.risk, wrong.risk_reason) == ("quarantined", REASON)
    approve_all(store, actor=OPERATOR)
    assert "Fridays" not in cli("recall", WRONG, "--deep").out
    assert "shelf 2" in cli("recall", RIGHT).out
    assert approve(store, [wrong.pk], actor=OPERATOR).decided == [wrong.pk]


def test_a_dream_in_flight_holds_back_what_is_rewound_meanwhile(store, hand_in, dream_over, monkeypatch):
    organize = job._organized

    def rewound_meanwhile(*arguments):
        hand_in(claude_code(FIRST, WRONG, RIGHT))
        return organize(*arguments)

    monkeypatch.setattr(job, "_organized", rewound_meanwhile)
    changes = dream_over(claude_code(FIRST, WRONG))
    assert {f"fact: {change.text}": change.risk for change in changes} == {FIRST: "low", WRONG: "quarantined"}


@pytest.mark.parametrize("again", [WRONG, WRONG + " Or Mondays.", "fact: Deploys"])
def test_words_that_are_said_again_after_a_rewind_count(again, hand_in):
    hand_in(claude_code(FIRST, WRONG))
    hand_in(claude_code(FIRST, WRONG, again))
    assert typed() == [("human", FIRST), ("rewound", WRONG), ("human", again)]


def test_a_rewound_first_prompt_is_the_same_session(store, hand_in):
    first = claude_code(WRONG)
    hand_in(first)
    hand_in(first + lines(claude("user", RIGHT, uuid="u9", parentUuid=None, sessionId=ID, timestamp=at(9))))
    assert (store.sources.count(), typed()) == (1, [("rewound", WRONG), ("human", RIGHT)])


def test_going_back_to_a_branch_makes_it_stand_again(hand_in):
    hand_in(export(FIRST, WRONG))
    hand_in(export(FIRST, WRONG, RIGHT))
    hand_in(export(FIRST, WRONG, RIGHT, shown=1))
    assert typed() == [("human", FIRST), ("human", WRONG), ("rewound", RIGHT)]


def test_an_older_export_does_not_bring_an_abandoned_branch_in(hand_in):
    hand_in(export(FIRST, WRONG, RIGHT))
    assert [result.state for result in hand_in(export(FIRST, WRONG))] == ["unchanged"]
