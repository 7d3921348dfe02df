from memoryapp.core.transcripts import Outcome
from tests.workers.analyzers.sessions import agent, claims, human, ran, texts


def test_each_value_that_was_set_is_an_entry_of_its_own():
    first, second = claims(
        human("greenhouse vents open above 27 degrees. the misters run 40 seconds at a time"),
        *ran("growctl set vents open_above=27 && growctl set misters burst=40s", "saved"),
    )
    assert first.text == "Greenhouse vents open above 27 degrees. Set with `growctl set vents open_above=27`."
    assert (first.attribute, second.attribute) == ("set vents open_above", "set misters burst")


def test_a_bare_value_is_named_by_the_call_that_set_it():
    [claim] = claims(human("make it 31"), *ran("growctl set vents open_above=31", "saved (was 27)"))
    assert claim.text == "open_above is 31. Set with `growctl set vents open_above=31`."
    assert (claim.attribute, claim.hints.is_update, claim.hints.replaces) == ("set vents open_above", True, "27")


def test_without_a_setting_command_the_confirmation_names_it():
    turns = human("raise it to 12"), *ran("name: loans\nlimit: 12", "ok", tool="library_rules")
    assert texts(*turns, agent("Members can now borrow 12 books at a time.")) == [
        "Members can now borrow 12 books at a time."
    ]


def test_a_value_for_the_moment_or_one_that_was_not_set_is_left_out():
    done = ran("growctl set vents open_above=31", "saved")
    assert not any("Set with" in text for text in texts(human("make it 31, just for today"), *done))
    assert not any("Set with" in text for text in texts(human("make it 31"), *done, outcome=Outcome.FAILURE))
    assert texts(human("make it 31"), *ran("growctl set vents open_above=31", "error: locked", is_error=True)) == []


def test_a_figure_that_corrects_the_agents_is_kept_with_the_old_one():
    [claim] = claims(agent("I priced it at 12 a jar."), human("its 14"), agent("A jar of honey costs 14 on the list."))
    assert (claim.text, claim.hints.replaces) == ("A jar of honey costs 14 on the list.", "12")
