from tests.support.helpers import session
from tests.support.proposals import OLD, remember
from workers.trials.searching import search


def test_plain_search_gets_no_turn_from_after_the_frozen_version(store, start, hand_in):
    first = "The kiln is fired on Mondays."
    hand_in(session(first))
    frozen = store.version
    remember(store, OLD)
    hand_in(session("The kiln needs a new door.", id="newer"), session(first, "The kiln has moved to Leeds."))
    trial = start({"question": "When is the kiln fired?", "expect": "Monday"}, version=frozen)
    found = " ".join(note.text for note in search(trial, "kiln", ""))
    assert ("Mondays" in found, "door" in found, "Leeds" in found) == (True, False, False)
