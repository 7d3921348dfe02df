"""A request not to remember keeps out what it refers to. The wordings are model-written."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.off_record import Note, covered_turns
from memoryapp.core.transcripts import Role, Turn
from memoryapp.privacy.closures import reopen
from memoryapp.recall import recall
from reviewapp.review.decisions import approve_all
from tests.memoryapp.erasure.support import claims, everything
from tests.support.helpers import OTHER_RULE, RULE, session

FACT = "I have narcolepsy and I take modafinil every day."


def typed_and_covered(*said, tools=False):
    turns = [turn for text in said for turn in (Turn(Role.HUMAN, text), Turn(Role.AGENT, "All right."))]
    covered = covered_turns(turns + [Turn(Role.TOOL_CALL, "ls")] * tools)
    assert all(number + 1 in covered for number in covered if number % 2 == 0 and number < len(turns))  # the replies
    return [number // 2 for number in sorted(covered) if number % 2 == 0 and number < len(turns)]


@pytest.mark.parametrize("tools", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        f"Please do not store this in your memory. {FACT}",
        f"{FACT} But don’t remember that.",
        f"Off the record: {FACT}",
        f"This is off the record, but {FACT}",
        f"I'd rather you didn't memorise this: {FACT}",
        f"Keep this out of your memory please. {FACT}",
        f"{FACT} Could you not add that to memory?",
        f"I don't want this remembered. {FACT}",
        f"{FACT} That shouldn't go into your memory.",
        f"dont commit this to memory - {FACT}",
        "Please don't remember that I have narcolepsy and take modafinil.",
        f"Hey don't  save this to memory {FACT}",
        f"**Please, don't save this to the memory** as it is private. {FACT}",
        f"Do not save to memory: {FACT}",
        f"Please do not store this: {FACT}",
        f"{FACT} Please don't put that in memory.",
        f"Not for memory: {FACT}",
        f"Keep this between us: {FACT}",
        f"{FACT} No need to hang on to that.",
        "Spara inte det här i minnet. Jag har narkolepsi sedan länge.",
        "Bitte merk dir das nicht: Ich habe seit Jahren Narkolepsie.",
        "Ne retiens pas ça : j'ai une narcolepsie depuis longtemps.",
        "No guardes esto en tu memoria. Tengo narcolepsia desde niña.",
        "请不要记住这个。我有嗜睡症，每天都要吃药。",
    ],
)
def test_a_request_takes_its_own_exchange(text, tools):
    covered = typed_and_covered(RULE, OTHER_RULE, text, "Now, the weather?", tools=tools)
    assert 2 in covered
    assert not {0, 3}.intersection(covered)


@pytest.mark.parametrize(
    ("said", "covered"),
    [
        ([RULE, FACT, "Actually, don't remember that.", OTHER_RULE], [1, 2]),
        ([RULE, FACT, "Forget I said that. Which train goes to Lund?", OTHER_RULE], [1, 2]),
        ([RULE, FACT, "Please forget that.", OTHER_RULE], [1, 2]),
        ([RULE, FACT, "The dosage table was useful. Now scrub what I just told you.", OTHER_RULE], [1, 2]),
        ([RULE, FACT, "Keep this between us. Which train goes to Lund?", OTHER_RULE, "Thanks."], [1, 2, 3]),
        ([RULE, "Don't save this to memory:\n```\nmodafinil 200 mg\n```", OTHER_RULE], [1]),
        ([RULE, f"{FACT} It is confidential, so don't keep it.", OTHER_RULE], [1]),
        ([RULE, "Don't save what I'm about to tell you.", FACT, OTHER_RULE], [1, 2]),
        ([RULE, OTHER_RULE, "Please don't save this to memory.", FACT, "Which train?"], [1, 2, 3]),
        (["My address is 4 Mill Lane.", RULE, OTHER_RULE, "Don't remember my address."], [0, 2, 3]),
        ([RULE, FACT, "Please don't remember this conversation."], [0, 1, 2]),
        ([f"Don't save this. {FACT}", RULE, "Is modafinil safe with coffee?", OTHER_RULE], [0, 2]),
    ],
)
def test_a_request_reaches_what_it_refers_to(said, covered):
    assert typed_and_covered(*said) == covered


@pytest.mark.parametrize(
    "text",
    [
        "I don't remember this.",
        "I really just don't remember that.",
        "Don't remember that, when did we add it?",
        "Hmm, don't remember anything about that flag.",
        "Never add anything to your notes without asking me first.",
        "Never save anything to memory, stream it to disk.",
        "Don't remember this test being so slow before.",
        "Don't keep this in memory, stream it from disk.",
        "Don't save this. Show me the diff first.",
        "Don't store the token in memory longer than needed.",
        "Don't forget to save this to memory.",
        "Forget what I said, use the other branch.",
        'The button should say "Don\'t remember this." when ticked.',
        "```\n# don't remember this.\n```",
        "Is the journalist allowed to quote off the record remarks?",
        "Don't store this session, it holds a lock.",
    ],
)
def test_talk_about_code_and_recollection_is_no_request(text):
    assert typed_and_covered(RULE, text, OTHER_RULE, tools=True) == []


def test_a_turn_with_two_requests_keeps_the_longer_reach():
    said = f"Forget what I just told you. And don't save this to memory: {FACT}"
    assert covered_turns([Turn(Role.HUMAN, said)]) == {0: Note.BACK}


def test_it_is_never_stored_proposed_or_served(store, dream_over):
    transcript = session(f"Please don't save this to memory. {FACT}", RULE, title="Living with narcolepsy")
    transcript["messages"][1]["content"] = "Understood. Take care with the drowsiness."
    transcript["messages"].append({"role": "assistant", "content": "Mind your narcolepsy on late shifts."})
    assert [change.text for change in dream_over(transcript)] == [RULE]
    approve_all(store, actor=OPERATOR)
    assert [word for word in ("narcolepsy", "modafinil", "drowsiness") if word in everything(store)] == []
    assert [found.text for found in recall(store, "linter commit", deep=True)] == [RULE]


def test_a_late_request_takes_turns_that_were_stored_but_not_read(store, hand_in, dream_over):
    hand_in(session(RULE, FACT))
    assert [change.text for change in dream_over(session(RULE, FACT, "Don't remember that."))] == [RULE]
    assert "modafinil" not in everything(store)


@pytest.mark.parametrize("was_approved", [False, True])
def test_a_late_request_withholds_at_once_and_destroys_nothing(store, script, dream_over, hand_in, was_approved):
    said = [f"preference: {RULE}", f"fact: {FACT}"]
    assert len(dream_over(session(*said))) == 2
    if was_approved:
        approve_all(store, actor=OPERATOR)
    [grown] = hand_in(session(*said, "Please don't remember that."))
    approve_all(store, actor=OPERATOR)
    assert [entry.text for entry in claims(store)] == ([RULE, FACT] if was_approved else [RULE])
    assert [found.text for found in recall(store, "narcolepsy modafinil linter commit", deep=True)] == [RULE]

    reopen(store, grown.source, actor=OPERATOR)
    dream_over()
    assert [found.text for found in recall(store, "narcolepsy modafinil")] == ([FACT] if was_approved else [])
