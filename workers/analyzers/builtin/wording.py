"""What a person's sentence needs to stand alone as an entry. Their words are kept as they are."""

import re

from memoryapp.core.person_names import FIRST_PERSON
from memoryapp.core.text import UNSPACED, terms

# Words that only join a sentence to the conversation.
OPENER = re.compile(
    r"(?:(?:oh|ok|okay|also|and|but|so|btw|fyi|anyway|hey|yeah|yes|hmm+|ah|by the way|one more thing)\b[\s,:!.—–]+"
    r"|(?:no|well|right|sorry|thanks|great)[,:!.—–]+\s+)+(?=[^\s-])",
    re.IGNORECASE,
)
PLEASE = r"(?:(?:please|pls|just|always|and|(?:can|[cw]ould|will) you|i(?: want| need|['’]d like) you to),? ){0,4}"
REMEMBER = re.compile(
    rf"[*_\ufeff]*{PLEASE}(?:(?:remember|memori[sz]e|keep in mind|bear in mind|(?:don['’]?t|do not|never) forget"
    r"|make a note(?: of(?= my | our | this:)|(?= that |:)))(?: this| that| these| the following)??"
    r"(?: for (?:me|later|next time|the future))?(?:[*_]* ?[:,—–][*_]*| - | that "
    r"| (?!to |when |how |what |if |the time |(?:th\w+|the following)(?: for |[:,])))"
    r"|(?:merke? dir|kom ihåg|recuerda|lembre(?:-se)?|retiens|запомни|запам['’]ятай)(?: ?[:,]| (?:att|que|de que) )"
    r"|请?记住[，：,:]?)\s*",
    re.IGNORECASE,
)
# The plainest request, which counts at the start of any clause and whatever follows it.
INSISTS = re.compile(rf"(?:^|[.,;!—–] |^@\S+ ){PLEASE}remember(?: that |: )", re.IGNORECASE)
REMEMBER_THAT = re.compile(
    r"(?:^|[,;—–-] ?)(?:(?:please|so|and) )*"
    r"(?:(?:remember|don['’]?t forget) (?:that|this|it)|keep (?:that|this) in mind)"
    r"(?: for (?:later|next time|the future))?(?:,? please)?[.!]*$",
    re.IGNORECASE,
)
# A pronoun in the first words, before anything that it could stand for.
POINTS_BACK = re.compile(
    r"(?:(?:no|not|never|always|don['’]?t|do|please|just|i|we|you|really|should|must|can['’]?t|because)\b[ ,]*)*"
    r"(?:\w+ )?(?:it|them|him|those|these|(?:that|this)(?= ?(?:[,.!]|$| again| one| way| anymore| ever)))\b(?!['’:])"
    r"|(?:it|its|they|their|he|his|she|her|instead)\b"
    r"|(?:that|this)(?:['’]?s| (?:is|was|one|way|\w+ould|will|can|\w+s))\b",
    re.IGNORECASE,
)
QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”')
FEWEST_TERMS = 2


def bare(sentence: str) -> str:
    return sentence[opener.end() :] if (opener := OPENER.match(sentence)) else sentence


def tidy(sentence: str) -> str:
    """Makes it the start of an entry."""
    return closed(bare(sentence))


def closed(sentence: str) -> str:
    """Gives it a capital and a stop, and takes off the request to remember it."""
    text = REMEMBER_THAT.sub("", sentence)
    text = (text[request.end() :].rstrip("?") if (request := REMEMBER.match(text)) else text).rstrip(" ,;")
    if re.match(r"[^\W\d_]+(?:['’][a-z]+)?[ ,:]", text) and text.split()[0].islower():
        text = text[0].upper() + text[1:]
    if not text or re.search(r"[.!?:。！？：…][\"”)*]*$", text):
        return text
    return text + ("。" if re.match(f"[{UNSPACED}]", text[-1]) else ".")


def is_to_be_remembered(sentence: str) -> bool:
    """Tells whether the sentence asks that what it says be remembered. "Remember that trip?" does not."""
    text = bare(sentence)
    is_asked = text.endswith(("?", "？")) and not re.match(r"(?i)(?:please,? )?(?:can|[cw]ould|will) ", text)
    return bool((REMEMBER.match(text) or INSISTS.search(text) or REMEMBER_THAT.search(text)) and not is_asked)


def stands_alone(text: str, said: str = "") -> bool:
    """Tells whether tidied words name what they are about. Where they were `said` as a request, a pronoun will do."""
    is_requested = (request := REMEMBER.match(bare(said))) and request[0].lower().endswith((" that ", ": "))
    return len(terms(text)) >= FEWEST_TERMS and bool(is_requested or not POINTS_BACK.match(text))


def speaks_of_self(text: str) -> bool:
    return bool(FIRST_PERSON.search(QUOTED.sub("", text)))
