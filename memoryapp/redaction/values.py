"""What a value looks like. Each test asks for more than the one before, for use where the context says less."""

import re
from itertools import pairwise

LONGEST_JUDGED = 300
FLAGS = re.IGNORECASE | re.VERBOSE
_PLACEHOLDER = re.compile(
    r"""\$(?:[{(].* | env:.* | \d | (?-i:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*\d?)(?:[/:.].*)?) | %(?:\w+%|\(.*|[a-z])
    | <[a-z_ -]+(?:>.*)? | <.*> | \{\{.* | \#?\{[\w.\[\]()]*\}? | \[[a-z_ -]+\]* | x+ | \W+ | \\[nrt].*
    | .*(?:\[REDACTED|\*{3}|x{5}|\.{3}|…|•{3}).* | (?:your|example|dummy|fake|insert|replace)[a-z_ -]*
    | (?-i:[A-Z]+(?:_[A-Z]+\d?)+) | (?:~|\.{1,2}|(?-i:/[a-z]+|/Users))/[\w./ -]* | /tmp | [a-z]+://.* | --?[a-z-]+""",
    FLAGS,
)
_LABEL = re.compile(r"(?:[a-z_ .-]*(?:[_ .-]|(?-i:(?=[A-Z]))))?(?:pass(?:word|wd)?|pwd?|token)(?:[ ][a-z ]+)?:?", FLAGS)
_CODE = re.compile(
    r"""[&*@!:(\[{]*+ (?: (?=.+[_.])[a-z_.]+ | (?<=[&*@:{])[a-z_]+(?:![rs])? | [a-z_]\w*+(?:(?:\??\.|::|->)[a-z_]++)+
    | (?=[a-z\d]++[_.][a-z][a-z\d])[\w.]++[(\[].* | \w++(?:::\w++)++(?:\(.*)?
    | (?:[a-z_]\w*+\??\.)++\w*(?:password|key|token|secret)\w*!?
    | (?-i:[a-z][a-z\d]*+(?:[A-Z][a-z]++)*?(?:Password|Key|Token|Secret|Seed|Hash|Hex|Bytes)\d?)
    | [a-z_]\w*+(?:::\w++)* !?[(\[<] [\w.,'"()\[\]<>{}=:$]* )""",
    FLAGS,
)
_ORDINARY = re.compile(
    r"""none|null|nil|undefined|true|false|yes|not?|off|str|string|bytes|text|int|bool(?:ean)?|any|varchar|secretstr
    |the|and|for|that|this|here|there|below|above|what|which|where|now|still|also|same|see|use|set|unset|reset|sent
    |wrong|(?:in)?correct|(?:in)?valid|right|fine|okay|good|bad|weak|strong|long|short|empty|blank|old|new|stale|gone
    |lost|(?:un)?known|hidden|shown|given|broken|stolen|forgotten|kept|(?:in|un)?(?:secure|safe)|private|secret|random
    |unique|simple|easy|hard|default|value|input|prompt|todo|tbd|n/a|error|plain(?:text)?|enough|better|elsewhere
    |falsch|(?:ba?|s)crypt|argon2\w*|(?:scram-)?sha-?\d+(?::.*)?|md5|oauth2?|1password|v?\d+(?:\.\d+)+
    |yours|mine|ours|theirs|nothing|everything|something|over|out|due|ready|done|dead|safe|public|down|off|back|next|too
    |complex|obsolete|legacy|static|local|global|common|standard|separate|similar|unclear|useless|irrelevant|overdue
    |[a-z]+where|[a-z]+-(?:side|only|free|wide|level|specific|safe|time)|[a-z]{3,}ful
    |(?:aes|rsa|ecdsa|pbkdf|wpa|fido|tls|hs|rs|es|utf|base)-?\d[\w-]*|u?(?:int|float)\d+(?:array)?|n?(?:var)?char\d*
    |\d+(?:ms|[smhd]|secs?|mins?|hours?|days?|weeks?|months?|years?|chars?|digits?|bits?|bytes?)
    |\d\d?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\d{2,4}|q[1-4]-\d+
    |\d{2,5}(?::\d{2,5})+(?:/tcp|/udp)?|[\d.]+%|\d+/\d+|(?:per|non|auto|self|one|read|write|case|multi)-[a-z]+
    |\d+-[a-z]+|[a-z-]{2,}(?:ed|ing|ly|[ai]ble|ive|ent|ant|ory|ary|al|ous|less|ion|ic)""",
    FLAGS,
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# A letter, and those that commonly follow it in English words.
_FOLLOWERS = """a:bcdfghiklmnprstuvwy b:aeilorsu c:acehiklorstuy d:adegilorsuvy e:abcdefgilmnopqrstuvwxy f:aefilortu
    g:aeghilnorsu h:aeiortuy i:abcdefgklmnoprstvz j:aeou k:aeins l:adeilostuvy m:abeimopsu n:acdefgiknostuvy
    o:abcdefgiklmnoprstuvwy p:aehiloprstu q:u r:abcdefgiklmnoprstuvy s:acehiklmopstuwy t:acehilmorstuwy
    u:abcdegilmnprst v:aeio w:aehinos x:ipt y:aeios z:e"""
_COMMON_PAIRS = frozenset((row[0], second) for row in _FOLLOWERS.split() for second in row[2:])
_NAME = re.compile(
    r"""(?-i:[A-Z]{2,}\d*(?:[-_/](?:\d[\d.]*[A-Z]?|[A-Z]{2,}\d*)){1,3} | [A-Z]{2,5}\d{1,6})
    | [a-z]+(?:-[a-z]+)*-(?:\d\d?|v\d+|[a-z]+\d\d?)
    | (?:web|db|app|host|node|server|srv|vm|prod|stag(?:e|ing)|dev|ldap|wiki)\d\d? | 0x[\da-f]+""",
    FLAGS,
)
_FUNCTION_WORDS = """the and but for nor not are was were been has have had does did will would could should can may
    must you your they them their she her his him its our that this these those with from into about than then
    when where which what who why how because there here also just only very some any all please dont let"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


def is_given(value: str) -> bool:
    return not _PLACEHOLDER.fullmatch(value)


def is_literal(value: str) -> bool:
    return is_given(value) and not _LABEL.fullmatch(value)


def is_plausible(value: str) -> bool:
    """Accepts even a plain word, unless it is code or the kind of word that is said about a password."""
    code = _CODE.fullmatch(value) and not is_random(value)
    return len(value) > 2 and is_literal(value) and not code and not _ORDINARY.fullmatch(value)


def is_unusual(value: str) -> bool:
    mixed = re.search(r"[^\W\d]", value) and re.search(r"\d|[!@#$%^&*+?~]\w", value)
    return len(value) > 5 and bool(mixed or is_random(value)) and is_plausible(value)


def is_unusual_word(value: str) -> bool:
    return is_unusual(value) and not re.search(r"[a-z]{3}[/=]|\.[a-z]{2,}(?:$|[./:])|^v\d+\.|\dT\d\d:", value)


def is_name(value: str) -> bool:
    """Tells whether it is written as tickets, standards and hosts are: `PROJ-1234`, `ISO27001`, `db-prod-02`."""
    return bool(_NAME.fullmatch(value))


def is_slug(value: str) -> bool:
    """Tells whether it is short words and versions joined up, as models, files and cluster objects are named."""
    parts = re.split(r"[-_./:@]+", value)
    is_plain = all(re.fullmatch(r"[A-Z]?[a-z]*\d{0,8}[a-z]{0,6}|[A-Z]+\d{0,4}", part) for part in parts)
    return len(parts) > 1 and is_plain and not is_random(value)


def is_unusual_secret(value: str) -> bool:
    """Accepts an unusual word, but no name such as `tls-cert-2`, which orchestrators also call a secret."""
    return is_unusual_word(value) and not re.fullmatch(r"[a-z\d]+(?:[_-][a-z\d]+)+|.* .*", value)


def is_token(value: str) -> bool:
    return len(value) > 9 and " " not in value and is_unusual(value)


def is_random(value: str) -> bool:
    """Tells `k3Xq9ZtB7wLm` from `getS3BucketUrl`, `python3-dev`, a digest and an alphabet."""
    if (
        len(value) < 10
        or (value.isalpha() and value.islower())
        or re.fullmatch(r"(?i)(?:0x)?[\da-f-]+|[\dTZ:.+-]+|.*(?:[\da-f]{32}|abcdef.hij|stuvwxyz).*", value)
    ):
        return False
    size = sum(map(str.isalnum, value))
    if value.islower() or value.isupper():
        return size > 13 and value.isalnum() and not value.isalpha() and _roughness(value) >= 0.45
    return _roughness(value) >= (0.45 if size >= 20 else 0.5 if size >= 16 else 0.55)


def _roughness(value: str) -> float:
    """Returns the share of neighbouring characters that seldom meet in a word: about 0.2 in names, 0.7 by chance."""
    runs = re.findall(r"[A-Za-z\d]+", value)
    pieces = _PIECE.findall(value)
    rough: float = len(pieces) - len(runs)
    for piece in filter(str.isalpha, pieces):
        rare = len(piece) - 1 - sum(map(_COMMON_PAIRS.__contains__, pairwise(piece.lower())))
        rough += rare / 2 + (len(piece) - 1) / 4 if piece.isupper() else rare  # an acronym is half way between
        rough -= len(piece) > 5 and not rare and not piece.isupper()  # and a long word hardly comes by chance
    return rough / max(1, sum(map(len, runs)) - len(runs))
