"""The words that tell people that their own decisions have shaped a dream."""

from reviewapp.models import Dream

HELD_BACK = "this store's reviewers have rejected others like it"


def how_taught(dream: Dream) -> str:
    """Returns one sentence, which quotes no decision. Empty if none has shaped the dream."""
    if not dream.taught_by:
        return ""
    counts = {"brought in": dream.lifted, "held back": dream.dropped.get(HELD_BACK, 0)}
    more = [f"{deed} {number} claim{'s' * (number != 1)}" for deed, number in counts.items() if number]
    ending = f", and {' and '.join(more)}" if more else ""
    return f"This store's last {dream.taught_by} decisions shaped the order of the new claims{ending}."
