"""Starting a dream from the console, when a model would be paid for it."""

from tests.support.helpers import RULE, session
from workers.runner import finish_dream

STARTS = 'action="/s/default/dream/"'


def test_the_estimate_comes_before_any_spending(server, store, hand_in, client, user_with):
    hand_in(session(RULE))
    client.force_login(user_with("reviewer"))
    queue, dreams = (client.get(f"/s/default/{page}/").text for page in ("review", "dreams"))
    assert (STARTS in queue, 'href="/s/default/dreams/">Dream now…' in queue) == (False, True)
    assert (STARTS in dreams, "$" in dreams) == (True, True)
    assert (server.asked, store.dreams.count()) == ([], 0)

    answers = [client.post("/s/default/dream/", {"watch": ""}).url for _ in range(2)]
    dream = store.dreams.get()
    assert answers == [f"/s/default/dreams/{dream.pk}/"] * 2
    finish_dream(dream)
    assert (dream.state, dream.cost_usd > 0) == ("done", True)
    assert "claude-haiku-5-5" in client.get(answers[0]).text
