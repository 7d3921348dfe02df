from memoryapp.serving.profiles import find_profile
from tests.reviewapp.views.roles import get, post

READ, MANAGE = get(200, 403, 200, 200), (302, 403, 403, 403)
ROUTES = {
    "trials": READ,
    "trial-start": [get(*MANAGE), post(*MANAGE)],  # with no model configured
    "trial": [READ, get(200, 403, 200, 200, data={"progress": ""}), get(200, 403, 200, 200, data={"failed": ""})],
    "trial-stop": post(*MANAGE),
    "trial-resume": post(*MANAGE),
    "trial-cases": post(302, 403, 302, 403),
}


def ids(store):
    """Its answer from plain search quotes a transcript, which only an owner may read."""
    frozen = {"version": store.version, "last_turn": 0, "profile": find_profile(store), "budget": 400}
    trial = store.trials.create(state="stopped", task_count=1, model="m", answer_tokens=100, **frozen)
    task = trial.tasks.create(number=1, state="done", question="Which bird? <img src=x>", expect=["egret"])
    for arm, text in {"none": "<img src=x>", "search": "heron?", "memory": "None."}.items():
        task.answers.create(arm=arm, outcome="answered", text=text, length=len(text), is_correct=False)
    return {"trial_id": trial.pk}
