"""What the words of two statements say of each other. The thresholds are tuned on model-written pairs."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import pairwise

from workers.judge import lexicon
from workers.judge.wording import Sort, Term, Wording, stem

NAME_WEIGHT = 1.5
ORDERING = ("to", "into", "till", "before", "after", "over", "than", "from", "innan", "före")
PERIODS = ("minut", "hour", "day", "week", "month", "year", "dag", "veck", "månad", "år")
TURNING = ("to", "now", "till", "nu", "numera")
COPULAS = ("is", "are", "är", "是")


class Comparison:
    def __init__(self, earlier: Wording, later: Wording, cosine: float | None) -> None:
        self.earlier, self.later, self.cosine = earlier, later, cosine
        self._names = earlier.names | later.names
        self.shared = frozenset(
            {each for each in earlier.frame if later.has(each)}
            | {each for each in later.frame if each in earlier.parts}
        )
        self.weight = self._weigh(self.shared)
        sizes = sorted(max(1.0, self._weigh(side.frame)) for side in (earlier, later))
        self.cover, self.full_cover = (min(1.0, self.weight / size) for size in sizes)
        # From 0 to 1, on the scale of a cosine.
        lexical = 0.2 + 0.45 * self.cover + 0.2 * self.full_cover + 0.04 * min(self.weight, 4) if self.shared else 0
        self.closeness = lexical if cosine is None else (lexical + 2 * cosine) / 3

    @property
    def is_close(self) -> bool:
        return self.weight >= 2 and self.closeness >= 0.6

    @property
    def is_related(self) -> bool:
        return bool(self.shared & self._names and self.closeness >= 0.45) or self.is_close

    @property
    def are_in_two_settings(self) -> bool:
        first, second = self.earlier, self.later
        return any(
            first.affirmed & members and second.affirmed & members and not first.stems & second.stems & members
            for members in lexicon.SETTINGS
        )

    @cached_property
    def are_about_two_things(self) -> bool:
        first, second = self.earlier, self.later
        if self.are_in_two_settings:
            return True
        if self._is_about_a_role:
            return (self._own(first, second, True) and self._own(second, first, True)) or self._qualify_apart()
        if self._own(first, second, False) and self._own(second, first, False):
            return True
        return self._qualify_apart() or self._open_apart()

    @property
    def is_paraphrase(self) -> bool:
        """The later may leave out, but adds next to nothing."""
        first, second = self.earlier, self.later
        if (
            first.denied & second.affirmed
            or first.affirmed & second.denied
            or bool(first.denied) != bool(second.denied)
        ):
            return False
        new = [term for term in second.terms if not first.has(term.stem)]
        if any(term.sort != Sort.WORD or term.stem in "<>" for term in new) or self._substitutes() or self._swaps():
            return False
        if new and any(term.sort != Sort.WORD and not second.has(term.stem) for term in first.terms):
            return False
        size = max(1.0, self._weigh(second.stems))
        added = sum(term.stem not in lexicon.LIGHT for term in new) / max(size, len(second.stems))
        if added == 0:
            return size >= 2 and self.full_cover >= 0.4 and self.closeness >= 0.6
        if self.cosine is None:
            return self.weight >= 2 and added <= 0.26 and self.full_cover >= 0.5
        has_values = any(term.sort != Sort.WORD for term in second.terms)
        return self.weight >= 1 and added <= 0.6 and self.cosine >= 0.86 - 0.08 * has_values - 0.06 * (added <= 0.34)

    def names_the_old_value(self, given_up: frozenset[str]) -> bool:
        """Whether it corrects, as "X, not Y" does. A bare "not Y" only disagrees."""
        lost = [term for term in self.earlier.terms if term.stem in given_up and not term.is_denied]
        offered = [term for term in self.later.terms if not term.is_denied and term.stem not in self.earlier.stems]
        return any(
            old.sort == new.sort and (old.sort != Sort.WORD or (old.is_introduced and new.is_introduced))
            for old in lost
            for new in offered
        )

    def gives_up(self, given_up: frozenset[str], is_update: bool) -> bool:
        """The later denies what the earlier holds."""
        lost = [term for term in self.earlier.terms if term.stem in given_up and term.stem in self.earlier.affirmed]
        if not lost or self._both_deny():
            return False
        stems = {term.stem for term in lost}
        rest = self._weigh(self.shared - stems)
        # "No deploys on Fridays" denies deploys only on Fridays.
        is_whole = all(self.earlier.has(term.stem) for term in self._denied_with(stems))
        identifiers = [term for term in lost if term.unit in ("channel", "flag", "id", "path")]
        if (
            is_update
            and is_whole
            and any(term.is_introduced or re.search("^-|[._/]", term.stem) for term in identifiers)
        ):
            return True  # an identifier means one thing wherever it stands
        if any(term.sort == Sort.NAME and (term.is_introduced or term.unit != "name") for term in lost):
            if is_whole:
                return self.closeness >= (0.3 if is_update else 0.5) and (is_update or rest >= 1 or len(stems) > 1)
            return is_update and self.closeness >= 0.55
        if any(term.sort == Sort.VALUE for term in lost):
            return rest >= 1 and self.closeness >= 0.4
        return is_whole and self.closeness >= (0.45 if is_update or self.names_the_old_value(given_up) else 0.62)

    def takes_back(self, is_update: bool) -> bool:
        """The later holds what the earlier denied."""
        regained = self.earlier.denied & self.later.affirmed
        denial = [term for term in self.earlier.terms if term.stem in regained]
        if not denial or self._both_deny():
            return False
        clause = [term for term in self.earlier.terms if term.clause == denial[0].clause and term.is_denied]
        held = sum(self.later.has(term.stem) for term in clause) / len(clause)
        return held > 0.5 and self.closeness >= 0.42 if is_update else held == 1 and self.closeness >= 0.65

    def has_another_value(self, is_update: bool, is_contested: bool, is_hearsay: bool) -> bool:
        """`is_contested` asks for less, since a conflict retires nothing."""
        if lexicon.ADDING.search(self.later.text) and not self.later.denied:
            return False
        if self.shares_personal_attribute():
            return is_update or self.closeness >= 0.7
        is_named_only = self.shared <= self._names | lexicon.SETTINGS[0]
        if not self.shared or (is_named_only and self.cover < 0.75 and self.closeness < 0.6):
            return False  # much can be said of one thing
        if self.shared <= lexicon.COMMON and self.full_cover < 0.5 and self.closeness < 0.6:
            return False
        if is_update and self._hands_over():
            return True
        least = 0.42 if is_update or is_hearsay else 0.5 if is_contested else 0.55
        if (is_update or is_hearsay) and any(side.terms[0].stem in self.shared for side in (self.earlier, self.later)):
            least -= 0.07  # a statement opens with what it is about
        if changed := self._changed_values(is_update):
            is_telling = is_update or is_contested or self.full_cover == 1 or any(u.startswith("*") for u in changed)
            return self.weight >= (1 if is_telling else 2) and self.closeness >= least
        exclusive = [bool(lexicon.EXCLUSIVE.search(side.text)) for side in (self.earlier, self.later)]
        if self._replaces_a_name(all(exclusive)):
            if is_update or is_hearsay or all(exclusive) or (any(exclusive) and is_contested) or self._is_about_a_role:
                return self.weight >= 1 and self.closeness >= least
            return self._substitutes(by_copula=True)
        return self._substitutes(by_copula=not is_update, strictly=True) and self.closeness >= (
            0.45 if is_update else 0.5
        )

    def _weigh(self, stems: Collection[str]) -> float:
        """Pairs of characters overlap, so there two characters count as a word. "A month" says little."""
        characters = {character for each in stems if each >= "\u3040" for character in each}
        words = (each for each in stems if each < "\u3040" and each not in PERIODS)
        return len(characters) / 2 + sum(NAME_WEIGHT if each in self._names else 1 for each in words)

    @cached_property
    def _is_about_a_role(self) -> bool:
        return all(lexicon.ROLES.search(side.text) for side in (self.earlier, self.later))

    def _own(self, side: Wording, other: Wording, of_role: bool) -> bool:
        """It names a thing, as opposed to a value, that the other does not. Whoever has a role is a value."""
        terms = [term for term in side.terms if term.sentence == side.terms[0].sentence]
        named = (term for term in terms if term.sort == Sort.NAME and term.unit != "flag" and not term.is_denied)
        things = [term for term in named if not (term.unit == "name" if of_role else term.is_introduced)]
        return bool(things) and not other.has(things[0].stem)

    def _qualify_apart(self) -> bool:
        """Each narrows the same noun by a word of its own: access logs and audit logs."""
        first, second = (self._qualifiers(*sides) for sides in ((self.earlier, self.later), (self.later, self.earlier)))
        return bool(first & second)

    def _qualifiers(self, side: Wording, other: Wording) -> set[str]:
        """The shared words that directly follow one which the other side lacks, or precede it with "for"."""
        heads = set()
        for before, term in zip(side.terms, side.terms[1:], strict=False):
            if before.clause != term.clause or Sort.VALUE in (before.sort, term.sort):
                continue
            is_adjacent = term.after not in lexicon.EMPTY | lexicon.INTRODUCING and not before.is_introduced
            if (
                is_adjacent
                and before.stem not in lexicon.LIGHT
                and term.stem in self.shared
                and not other.has(before.stem)
                and not self._is_holder(before)
            ):
                heads.add(term.stem)
            if term.after in ("for", "för") and not other.has(term.stem):
                heads.add("for")
        return heads

    def _is_holder(self, term: Term) -> bool:
        """Whether it may be the name of whoever has the role that both are about."""
        if not self._is_about_a_role or term.stem in self.shared:
            return False
        return term.is_introduced if term.stem >= "\u3040" else term.unit == "name" or term.after in (".", ":")

    def _open_apart(self) -> bool:
        """Each opens with a subject of its own: the cache is, and the queue is."""
        verbs = []
        for side, other in ((self.earlier, self.later), (self.later, self.earlier)):
            verb = next((n for n, term in enumerate(side.terms) if term.is_introduced), 0)
            if not 0 < verb <= 3 or any(other.has(term.stem) or term.clause for term in side.terms[:verb]):
                return False
            verbs.append(side.terms[verb].after)
        return verbs[0] == verbs[1] or verbs[0] in COPULAS

    def _both_deny(self) -> bool:
        return bool(self.earlier.denied & self.later.denied)

    def _denied_with(self, stems: set[str]) -> list[Term]:
        clauses = {term.clause for term in self.later.terms if term.is_denied and term.stem in stems}
        denied = (term for term in self.later.terms if term.is_denied and term.clause in clauses)
        return [term for term in denied if term.unit != "date" and term.stem not in PERIODS]  # which say when it ended

    def _changed_values(self, is_update: bool) -> set[str]:
        """The units in which each has a value that the other lacks."""
        old, new = (self._values(side) for side in (self.earlier, self.later))
        for bare, other in ((old, new), (new, old)):
            # A bare number can stand for any quantity, unless it belongs to a word that the other lacks.
            if "" in bare and "" not in other and not self._is_labelled(bare[""]):
                units = other.keys() - bare.keys() - {"day", "date"}
                bare |= {unit: {_digits(value) for value in bare[""]} for unit in units}
                other |= {unit: {_digits(value) for value in other[unit]} for unit in units}
        changed = {unit for unit in old.keys() & new.keys() if old[unit] - new[unit] and new[unit] - old[unit]}
        # On Mondays one thing and on Fridays another: the day is a condition.
        is_condition = "day" in changed and changed - ({"day", "time", "date"} if is_update else {"day"})
        return set() if is_condition else changed

    def _is_labelled(self, numbers: set[str]) -> bool:
        return any(
            term.stem in numbers
            and stem(term.after, self.earlier.language) == before.stem not in self.shared | lexicon.LIGHT
            for before, term in pairwise(self.earlier.terms)
            if not before.is_introduced
        )

    def _values(self, side: Wording) -> dict[str, set[str]]:
        """By unit, those nearest to the shared words: in their clause, their sentence, or the next."""
        shared = [term for term in side.terms if term.stem in self.shared]
        found: dict[str, dict[tuple[int, bool], set[str]]] = defaultdict(lambda: defaultdict(set))
        for before, term in pairwise((None, *side.terms)):
            # A bare number is the value of the word before it.
            if term is None or not (term.unit or self.closeness >= 0.6 or (before and before.stem in self.shared)):
                continue
            if term.sort == Sort.VALUE and any(term.sentence - each.sentence in (0, 1) for each in shared):
                beside = len({each.stem for each in shared if each.clause == term.clause})
                found[term.unit][beside, any(each.sentence == term.sentence for each in shared)].add(term.stem)
        return {unit: by_nearness[max(by_nearness)] for unit, by_nearness in found.items()}

    def _hands_over(self) -> bool:
        """One clause gives the matter to someone new, and another says what became of whoever had it."""
        old = {term.stem for term in self.earlier.terms if term.unit == "name" or term.after == "."}
        for clause in {
            term.clause for term in self.later.terms if term.unit == "name" and not self.earlier.has(term.stem)
        }:
            within = {term.stem for term in self.later.terms if term.clause == clause}
            if self._weigh(within & self.shared) >= 2 and old & (self.later.stems - within):
                return True
        return False

    def _replaces_a_name(self, is_exclusive: bool) -> bool:
        old, new = (
            {
                term.unit or "name"
                for term in side.terms
                if self._is_named_value(term, is_exclusive) and not other.has(term.stem)
            }
            for side, other in ((self.earlier, self.later), (self.later, self.earlier))
        )
        return bool(old & new or (old and new and old | new == {"name", "id"}))

    def _is_named_value(self, term: Term, is_exclusive: bool) -> bool:
        is_named = term.sort == Sort.NAME and term.unit != "flag"
        return not term.is_denied and ((is_named and (term.is_introduced or is_exclusive)) or self._is_holder(term))

    def _substitutes(self, *, by_copula: bool = False, strictly: bool = False) -> bool:
        """The same words, but for those that stand where a value would."""
        old, new = (
            [term for term in side.terms if not other.has(term.stem) and term.clause <= self._last_shared(side)]
            for side, other in ((self.earlier, self.later), (self.later, self.earlier))
        )
        # Chinese often states a value with no word before it, so there its place has to show it.
        is_in_place = old and old[0].stem >= "\u3040" and self.earlier.terms[0] not in old and self.cover >= 0.5
        are_values = all((term.is_introduced or is_in_place) and not term.is_denied for term in old)
        if not (old and new and self.shared and are_values):
            return False
        if by_copula:
            are_stated = all(terms[0].after in COPULAS for terms in (old, new))
            return are_stated and all(term.is_introduced and term.sort == Sort.NAME for term in (*old, *new))
        # Ordinary words are values only if they close the statement, after the same word or one of change.
        is_slot = self.earlier.terms[0] not in old and len(old) <= 2 and len(new) <= 3
        is_filled = any(term.after in (old[0].after, *TURNING) for term in new) and self.later.terms[0] not in new
        are_marked = all(any(term.sort != Sort.WORD for term in terms) for terms in (old, new)) and self.cover >= 0.5
        if strictly and old[0].stem < "\u3040" and not (are_marked or (is_slot and is_filled)):
            return False
        are_alike = len({any(term.sort == Sort.VALUE for term in terms) for terms in (old, new)}) == 1
        return are_alike and len(old) <= 3 + bool(is_in_place) and any(term.is_introduced for term in new)

    def _last_shared(self, side: Wording) -> int:
        return max((term.clause for term in side.terms if term.stem in self.shared), default=0)

    def _swaps(self) -> bool:
        """One word for another between the same neighbours, or two that have changed places around a third."""
        first, second = ([term.stem for term in side.terms] for side in (self.earlier, self.later))
        if len(first) != len(second):
            return False
        differing = [(old, new) for old, new in zip(first, second, strict=True) if old != new]
        if len(differing) == 1:
            return not self.earlier.has(differing[0][1]) and not lexicon.LIGHT.issuperset(differing[0])
        is_ordered = any(term.after in ORDERING or term.stem in ORDERING for term in self.earlier.terms)
        return is_ordered and len(differing) == 2 and differing[0] == differing[1][::-1]

    def shares_personal_attribute(self) -> bool:
        sides = (self.earlier, self.later)
        whose = ([_whose(side.text, cue) for side in sides] for cue in lexicon.PERSONAL_ATTRIBUTES.values())
        if not any(first is not None and first == second for first, second in whose):
            return False
        return all(
            any(
                not term.is_denied and term.stem not in other.affirmed
                for term in side.terms
                if term.sort == Sort.NAME or term.is_introduced
            )
            for side, other in (sides, sides[::-1])
        )


def _whose(text: str, cue: re.Pattern[str]) -> frozenset[str] | None:
    """The words before the cue in its clause: none for the speaker. None if the text lacks the cue."""
    if (found := cue.search(text)) is None:
        return None
    return Wording(re.split(r"[.,;:!?] |[，。]| (?:and|och) ", text[: found.start()])[-1]).affirmed - lexicon.LIGHT


def _digits(value: str) -> str:
    return re.sub(r"[^\d.]", "", value.removesuffix(":00"))
