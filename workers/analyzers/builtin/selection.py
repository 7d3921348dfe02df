"""Picks, from one paragraph, the runs of words that are worth remembering."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from workers.analyzers.builtin import cues, languages
from workers.analyzers.builtin.changes import is_update, old_value
from workers.analyzers.builtin.classifier import Label, Verdict, judge
from workers.analyzers.builtin.features import unquoted
from workers.analyzers.builtin.sentences import CJK, words
from workers.analyzers.builtin.settings import BAR, WRITTEN, Setting
from workers.analyzers.builtin.subjects import CALENDAR, OF_SPEAKER, names_in
from workers.analyzers.builtin.wording import bare, leans_back, telling_words

LONGEST_THOUGHT = 360  # characters, which leaves room to name the speaker and the subject
FEWEST_WORDS = 3
MOST_CLAUSES = 8
CLAUSE_BAR = 0.7  # a part is likelier than the whole to look lasting by chance
ASKING_BAR = 0.6
SURELY = 0.8
DECLARED, SPECIFIC = 0.5, 0.6  # shares of the bar
IDENTIFIER = re.compile(r"[A-Za-z]\w*[\d_]")
FIGURE = re.compile(r"\d")
CLAUSE_BREAK = re.compile(
    rf"[,;:] | [-–—] |[，；]|(?<=[{CJK}]) (?=[{CJK}])| (?=(?:but|because|since|and|as|so) (?:i|we|my|our)\b)| (?=but )",
    re.IGNORECASE,
)
SPOKEN = (Setting.CHAT, Setting.CORRECTION, Setting.REFUSAL)
GOES_ON = cues.cue(r"no|not|only|max|never|always|don't|just|och|men|allt|bara|max|und|aber|nur|et|mais|y|pero")
MUSING = cues.cue(r"^(?:i )?wonder|thinking (?:out loud|aloud)|just (?:musing|wondering|curious|daydreaming)")
BARE_CHANGE = cues.cue(r"(?:that|it)(?:'s| is) (?:on |at |in )?(?!\w+(?:ing|ed) )\S+(?: \S+)? (?:now|these days)")
STRESSES = cues.cue(r"always|never|ever|every time|no exceptions|alltid|aldrig")
ADDS_A_CONTRAST = cues.cue(r"(?:and|plus) [^.]{3,80}(?:not|never|instead of|rather than)")
BARE_VALUE = cues.cue(r"(?:went (?:for|with)|settled on|agreed on|picked|chose|make it) \d\S*|(?:any|every)thing else")
ATTESTED = cues.cue(r"(?:said|says) so|confirmed|signed|agreed|decided")
SUPPOSING = cues.cue(r"if|unless|suppose|imagine|say|were we|om|wenn|si")
TAKEN_BACK = cues.cue(r"kidding|joking|jk|not serious|not really|/s|skoja\w*|scherz")
# In a task's specification, only these show that a sentence reaches beyond the task.
REACHES_FURTHER = (
    cues.STANDING,
    cues.TASTE,
    cues.DECISION,
    cues.SOURCE,
    cues.ABOUT_SPEAKER,
    cues.ABOUT_TEAM,
    cues.RESPONSIBLE,
)


@dataclass
class Thought:
    parts: list[str]  # each stands in the turn as it is
    verdict: Verdict  # of the part that earned it its place
    first: int  # the sentence at which it starts
    is_hearsay: bool = False


def thoughts(sentences: list[str], setting: Setting, verdicts: Mapping[str, Verdict]) -> Iterator[Thought]:
    taken = 0
    for index, sentence in enumerate(sentences):
        if index < taken or _is_taken_back(sentences[index + 1 : index + 2]):
            continue
        thought = _thought(sentence, index, setting, verdicts[bare(sentence)])
        if not thought:
            continue
        before = sentences[index - 1] if index > taken and sentence.startswith(thought.parts[0]) else ""
        is_wanted = before and (
            _needs(sentence) or (setting in SPOKEN and _leads_in(before, verdicts[bare(before)], sentence))
        )
        if is_wanted and not thought.is_hearsay and _gives_context(before, verdicts[bare(before)]):
            thought.parts.insert(0, before)
            thought.first -= 1
        taken = index + 1
        while taken < len(sentences) and sentence.endswith(thought.parts[-1]) and not thought.is_hearsay:
            sentence = sentences[taken]
            verdict = verdicts[bare(sentence)]
            if not _follows_on(sentence, verdict, thought, setting):
                break
            thought.parts.append(sentence)
            thought.verdict = verdict if verdict.of(Label.DECISION) > 0.5 else thought.verdict
            taken += 1
        if len(words(" ".join(thought.parts))) >= FEWEST_WORDS or setting == Setting.REFUSAL:
            yield thought


@lru_cache(maxsize=2048)
def is_barred(sentence: str) -> bool:
    """Whatever else it says, it holds a secret, addresses the reader, jokes, or is meant for this once."""
    said = unquoted(sentence)
    bars = (MUSING, cues.JOKE, cues.THIS_ONCE, languages.THIS_ONCE)
    if not languages.is_english(said) and languages.PASSING.search(said):
        return True
    return "[REDACTED" in sentence or bool(cues.PLANTED.search(sentence)) or any(bar.search(said) for bar in bars)


def is_question(sentence: str) -> bool:
    return sentence.rstrip('!"”) ').endswith(("?", "？"))


def _thought(sentence: str, index: int, setting: Setting, verdict: Verdict) -> Thought | None:
    if is_barred(sentence) or sentence.endswith((":", "：")) or not _may_last(sentence, setting):
        return None
    is_hearsay = verdict.of(Label.HEARSAY) > max(0.4, 2 * verdict.lasting) or languages.HEARSAY.search(sentence)
    if is_hearsay and setting in SPOKEN and not ATTESTED.search(sentence):
        return Thought([sentence], verdict, index, is_hearsay=True)
    ends = (bare(sentence), sentence[slice(*_breaks(sentence)[-1])])
    is_asked = is_question(sentence) or (any(map(cues.OPENS_A_QUESTION.match, ends)) and verdict.lasting < 0.95)
    asks = bool(is_asked) and verdict.best != Label.ROUTINE
    is_of_speaker = setting in SPOKEN and verdict.lasting > 0.2 and any(m.search(sentence) for m in OF_SPEAKER.values())
    is_news = (
        setting in SPOKEN and bool(BARE_CHANGE.fullmatch(bare(sentence).rstrip(".!"))) and _tells_of_change(sentence)
    )
    if (is_of_speaker or is_news or _passes(verdict, _bar(sentence, setting))) and not asks:
        return Thought([_trimmed(sentence)], verdict, index)
    if verdict.of(Label.IDEA, Label.ONE_OFF, Label.HEARSAY) > 0.4 or SUPPOSING.match(bare(sentence)):
        return None
    # People say what lasts in passing, in a clause of a request.
    breaks = _breaks(sentence)
    spans = [(start, end) for at, (start, _) in enumerate(breaks) for _, end in breaks[at : at + 3]]
    parts = [sentence[start:end] for start, end in spans if end - start < len(sentence)]
    judged = [(part, judge(bare(part))) for part in parts if _can_stand(part) and _may_last(part, setting)]
    passing = [each for each in judged if _passes(each[1], max(CLAUSE_BAR, BAR[setting]))]
    if not passing:
        return None
    part, verdict = max(passing, key=lambda each: each[1].lasting + len(each[0]) / 200)
    # "Put it in the log, every release gets one" needs its first half.
    is_needed = _needs(part) or _names_what_ended(sentence.partition(part)[0])
    return Thought([sentence if is_needed and not asks else _trimmed(part)], verdict, index)


def _may_last(sentence: str, setting: Setting) -> bool:
    said = unquoted(bare(sentence))
    if setting == Setting.MANUAL:
        if len(words(said)) < FEWEST_WORDS + 3 and "`" in said:
            return False  # a fragment of reference
        return bool(cues.FIRM_RULE.search(said) or cues.STANDING.search(said) or cues.DECISION.search(said))
    if setting == Setting.REFUSAL and cues.IN_HAND.search(said):
        return any(cue.search(said) for cue in REACHES_FURTHER)
    if setting not in (Setting.BRIEF, Setting.TASK, Setting.WORK) or not languages.is_english(said):
        return not cues.PLAN.match(said)
    if any(cue.search(said) for cue in REACHES_FURTHER):
        return not cues.COMPLAINT.search(said)
    if setting == Setting.BRIEF or cues.IN_HAND.search(said) or cues.REQUEST.match(said):
        return False
    if cues.SHOWN_CODE.search(said) or cues.QUESTION.search(said) or said.endswith(("...", "…")):
        return False
    marks = (cues.OBLIGATION, cues.CHOICE, cues.CHANGED, cues.ARRANGEMENT, cues.VALUE, cues.GENERAL, cues.STYLE_WISH)
    return any(mark.search(said) for mark in marks) or (setting == Setting.TASK and bool(cues.EXPLAINED.search(said)))


def _bar(sentence: str, setting: Setting) -> float:
    """Lower where the sentence says in so many words that it is meant to last."""
    said = unquoted(bare(sentence))
    if setting == Setting.REFUSAL and cues.DIRECTIVE.search(said) and not cues.IN_HAND.search(said):
        return 0
    marks = (cues.FIRM_RULE,) if setting in WRITTEN else (cues.STANDING, cues.DECISION, cues.TASTE, cues.SOURCE)
    if any(mark.search(sentence) for mark in OF_SPEAKER.values()) and setting in SPOKEN:
        return BAR[setting] * DECLARED / 2
    if any(mark.search(said) for mark in marks) and not cues.COMPLAINT.search(said):
        if setting == Setting.COMPANY:
            return SURELY
        return BAR[setting] * (DECLARED / 2 if setting in WRITTEN else DECLARED)
    is_asking = setting not in WRITTEN and (
        cues.REQUEST.match(said) or cues.QUESTION.search(said) or languages.REQUEST.match(said)
    )
    if is_asking:
        return max(BAR[setting], ASKING_BAR)
    if setting in (*SPOKEN, Setting.OPENING) and _tells_of_change(said):
        return BAR[Setting.CHAT] * DECLARED  # a missed update leaves a wrong entry standing
    # A name or a figure cannot be worked out again, so it gets the benefit of the doubt.
    is_specific = setting in SPOKEN and len(words(said)) > FEWEST_WORDS + 1 and (names_in(said) or FIGURE.search(said))
    return BAR[setting] * (SPECIFIC if is_specific and not cues.PASSING.search(said) else 1)


def _tells_of_change(said: str) -> bool:
    is_definite = names_in(said) or FIGURE.search(said) or CALENDAR.search(said) or not languages.is_english(said)
    return bool(is_definite) and is_update(said, "")


def _names_what_ended(clause: str) -> bool:
    """Without it, the entry that holds the old value may not be found."""
    return bool(names_in(clause)) and bool(old_value(clause))


def _passes(verdict: Verdict, bar: float) -> bool:
    return verdict.lasting >= bar and (verdict.lasting > verdict.misleading or verdict.misleading < 0.15)


def _breaks(sentence: str) -> list[tuple[int, int]]:
    """Where each clause starts and ends. Code and quotations are not cut."""
    masked = re.sub(r'`[^`]*`|"[^"]*"|“[^”]*”|\([^)]*\)', lambda found: "x" * len(found[0]), sentence)
    cuts = [found.span() for found in CLAUSE_BREAK.finditer(masked)][: MOST_CLAUSES - 1]
    return list(zip([0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(sentence)], strict=True))


def _can_stand(part: str) -> bool:
    if part.casefold().startswith("instead"):
        return False  # the second half of a request
    return len(words(part)) > FEWEST_WORDS and not is_question(part) and not cues.OPENS_A_QUESTION.match(bare(part))


def _trimmed(sentence: str) -> str:
    """Without the clauses at either end that are surely about the moment."""
    breaks = _breaks(sentence)
    for side in (0, -1):
        while len(breaks) > 1:
            rest = breaks[1:] if side == 0 else breaks[:-1]
            clause, kept = sentence[slice(*breaks[side])], sentence[rest[0][0] : rest[-1][1]]
            verdict = judge(bare(clause))
            idle = (
                verdict.of(Label.PASSING, Label.CHATTER)
                if side
                else verdict.of(Label.PASSING, Label.CHATTER, Label.TASK)
            )
            idle = 1 if not side and cues.IN_HAND.match(bare(clause)) else idle
            if (
                _names_what_ended(clause)
                or idle < SURELY
                or _needs(kept)
                or not _can_stand(kept)
                or judge(bare(kept)).lasting < SURELY
            ):
                break
            breaks = rest
    return sentence[breaks[0][0] : breaks[-1][1]]


def _is_taken_back(following: list[str]) -> bool:
    return any(len(words(each)) <= 6 and (TAKEN_BACK.search(each) or "开玩笑" in each) for each in following)


def _needs(sentence: str) -> bool:
    return leans_back(sentence) or len(telling_words(sentence)) < 2 or bool(BARE_VALUE.search(sentence))


def _gives_context(sentence: str, verdict: Verdict) -> bool:
    if len(words(bare(sentence))) <= 2 and IDENTIFIER.search(bare(sentence)) and not is_barred(sentence):
        return True  # a bare name, which the next sentence explains
    is_idle = verdict.of(Label.ONE_OFF, Label.IDEA, Label.CHATTER) > 0.5 or bool(cues.PLAN.match(bare(sentence)))
    is_idle = is_idle or (verdict.of(Label.PASSING) > 0.3 and bool(cues.PASSING.search(sentence)))
    return (
        len(sentence) < LONGEST_THOUGHT / 3 and bool(telling_words(sentence)) and not (is_idle or is_barred(sentence))
    )


def _follows_on(sentence: str, verdict: Verdict, thought: Thought, setting: Setting) -> bool:
    """Whether it explains or completes the thought, rather than starting another."""
    so_far, said = " ".join(thought.parts), bare(sentence)
    if len(so_far) + len(sentence) > LONGEST_THOUGHT or is_barred(sentence) or is_question(sentence):
        return False
    if STRESSES.fullmatch(said.rstrip(".!")):
        return True
    if cues.UNSURE.search(said) or sentence.endswith((":", "：")) or len(words(said)) < 2:
        return False
    if setting == Setting.NOTE:
        return True  # one list item is one thought
    belongs = verdict.lasting + verdict.of(Label.REASON)
    if len(words(bare(thought.parts[-1]))) < FEWEST_WORDS:
        # Two words are a headline, and what follows is the news.
        return verdict.of(Label.TASK, Label.IDEA, Label.ONE_OFF) < 0.6 and not cues.ANOTHER_MATTER.match(sentence)
    if leans_back(so_far) and is_update(so_far, "") and names_in(f"and {said}") and verdict.misleading < 0.5:
        return verdict.of(Label.TASK, Label.QUESTION) < 0.5  # who or what has taken its place
    if thought.verdict.best == Label.STYLE and cues.STYLE.search(said) and not cues.PASSING.search(said):
        return True  # what was wrong with the answers, and then how they should be
    if ADDS_A_CONTRAST.match(sentence) and cues.STANDING.search(so_far) and not cues.PASSING.search(said):
        return True  # a rule's reach extends to a correction that is made in the same breath
    if cues.ANOTHER_MATTER.match(sentence) or verdict.misleading > belongs:
        return False
    if leans_back(said) or cues.EXPLAINS.match(said) or verdict.of(Label.REASON) > 0.25:
        return belongs > 0.25
    if verdict.lasting >= BAR[setting]:
        # What is too weak to be kept alone would be lost, and is often the remedy for what went before.
        is_weak = verdict.lasting < _bar(sentence, setting) and verdict.best == thought.verdict.best
        return is_weak or not _stand_apart(thought, said, verdict)
    is_idle = verdict.of(Label.TASK, Label.QUESTION) >= 0.35 or cues.PASSING.search(said)
    return belongs > 0.2 and not is_idle and setting in SPOKEN


def _stand_apart(thought: Thought, said: str, verdict: Verdict) -> bool:
    """Two full statements are two entries, so that each can be approved, and can change, on its own."""
    last = bare(thought.parts[-1])
    if GOES_ON.match(said) or min(len(words(said)), len(words(last))) <= FEWEST_WORDS + 1:
        return False
    if verdict.best == thought.verdict.best == Label.FACT:
        return True
    return not telling_words(said) & telling_words(last) and not cues.REASON.search(said)


def _leads_in(before: str, verdict: Verdict, sentence: str) -> bool:
    """It would not be kept alone, but it is likelier to be the start of the thought than talk."""
    if cues.ANOTHER_MATTER.match(sentence) or is_question(before):
        return False
    belongs = verdict.lasting + verdict.of(Label.REASON)
    return belongs > 0.2 and belongs > verdict.misleading and verdict.of(Label.TASK, Label.QUESTION) < 0.35
