"""Secrets known by the words before them.

Patterns start at their cue and repeat only within bounds, or over a value that is then stepped past.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from memoryapp.redaction.spans import Span
from memoryapp.redaction.values import (
    FLAGS,
    FUNCTION_WORDS,
    LONGEST_JUDGED,
    is_given,
    is_literal,
    is_name,
    is_plausible,
    is_random,
    is_slug,
    is_token,
    is_unusual,
    is_unusual_secret,
    is_unusual_word,
)

_LONGEST_LEAD = 60
_SPACE = r"[ \t]{0,40}+"
_BREAK = r"(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)"
_QUOTE = r"""(?:\\{0,7}["'`])"""
_BARE = r"""(?:(?![&;,][\w.-]{1,40}=|</|\]\(|\[REDACTED)[^\s"'`\\“”‘’«»—\u3000-\u9fff\uff00-\uffef]
    | ["'](?<![(\[=:,{].)(?=\w) | \\(?![nrt"'\\\s]))++"""
_VALUE = rf"""(?:[bru]?(?P<quote>{_QUOTE})(?P<quoted>(?![\s,;)])(?:(?!(?P=quote))(?:\\.|[^\n\\])){{1,200}}+)(?P=quote)
    | (?:{_QUOTE}|[“„‘«「]|\*\*)?(?P<bare>{_BARE}))"""
_SUFFIX = r"(?:[_-]?(?:\d{1,2}|prod(?:uction)?|staging|dev|test|admin|root|old|new|value|base|confirm(?:ation)?))?"
_ASSIGN = rf"""{_SUFFIX}{_QUOTE}?(?:\]|\*\*)?(?::[ ]?(?:str|string|SecretStr)(?=[ ]?=))?{_SPACE}
    (?: := | => | \?= | =(?!=) | :[ ][|>]-?{_BREAK} | :(?!:) | ： | >(?=[^<\n]{{1,200}}</)
        | ,?\s{{0,40}}+{_QUOTE}?(?<![\w.-])value{_QUOTE}?[:=] )
    (?:\*\*(?=[ ]))?{_SPACE}"""
_IS = r"""(?:is|was|are|ist|lautet|est|es|é|è|är|er|je|это|là|(?:changed|set|reset|updated|rotated)[ ]to
    |(?:will|should)[ ]be|it['’]?s|remains|becomes)"""
# Only these go on about the password itself. In "the password ticket is …", the subject is a ticket.
_WHICH = r"""(?:(?:for|of|on|to|at|in|from|that|which|we|i|you|they|here|now|today|has|have|got|für|vom|von|zum
    |pour|du|des?|para|del|d[aoi]|per|voor|van|för|от|для)(?!\w)|\()"""
_WORDS = r"(?:[ ](?:[^\s,;:=]|:(?=//)){1,60}+(?<![.!])){1,8}?"
_SAYS = rf"""(?:(?:(?=[ ]{_WHICH}){_WORDS})??
    (?: (?:[,?]|\.[ ]it)?[ ]{_IS}(?:[ ](?:now|still|just|actually|currently))?(?::\s{{0,4}}|[ ])
        | [ ]?(?:[:=]|->|→)\s{{1,4}} | [ ][-–—][ ] )
    | ['’]s[ ] | [ ]?[是为為は는은][:：]?[ ]?)"""
PASSWORD = r"""(?:pass(?:w(?:or)?d|wort|phrase|code)|(?<![a-z])pwd?|(?<=_)pass|(?<=de[ ])passe|kennwort|wachtwoord
    |contrase[ñn]a|(?<![a-z])(?:senha|mdp|p/w|heslo|hasło)(?![a-z])|l[öø]senord(?:et)?|salasana|jelszó|şifre
    |kata[ ]sandi|mật[ ]khẩu|ароль|密[码碼]|口令|パスワード|暗証番号|비밀번호|كلمة[ ]المرور|סיסמה|पासवर्ड)"""
# A question mark stands for a letter outside ASCII.
PASSWORD_CUES = """pass pw p/w kennwort wachtwoord contrase senha mdp heslo has?o l?senord salasana jelsz ?ifre kata m?t
    ароль 密码 密碼 口令 パスワード 暗証番号 비밀번호 كلمة סיסמה पासवर्ड"""
_TOKEN = r"""(?:token|secret|credentials?|creds|(?<![a-z])auth|key(?:(?<=apikey)|(?<=api.key)|(?<=accesskey)
    |(?<=access.key)|(?<=secretkey)|(?<=secret.key)|(?<=privatekey)|(?<=private.key)|(?<=accountkey)|(?<=master.key)
    |(?<=signing.key)|(?<=license.key)|(?<=encryption.key)|(?<=subscription.key)|(?<=app_key)|(?<=client-key)-data))"""
TOKEN_CUES = "token secret cred auth key"
_ARGUMENTS = r"\b(?:[^\n|;&]|(?<=\\)\n){0,300}?[ ]"
# Nothing but options, their values and addresses, so that "-p" is still that command's.
_OPTIONS = (
    r"(?:(?:[ ]|\\\n){1,20}+(?:-[\w-]++(?:[ =](?!-)[^\s|;&]++)?|(?=\S*[.:/]\w)[^\s|;&,]++)){0,12}?(?:[ ]|\\\n){1,20}+"
)
_DESCRIBES = r"(?![ ](?:encoded|hashed|encrypted|compliant|based)\b)"
_END = rf"(?=[.,!]?[ ]?(?:$|{_BREAK}|{_QUOTE}(?!\w))|</|[ ]\#|(?<=\.)[ ])"
_TICKET = r"[A-Z]{2,10}-\d+"
_COOKIE = r"""[\w.-]{1,60}=(?:"[^\s";]++"|[^\s;"'\\]*+)"""
_KEY_GAP = r"""(?:\\{1,4}[nrt]|[\s"',>#*.\\→|:]|[+-](?![\w-]{0,3}-)|\d{1,6}(?=[\t→|:])){0,80}+"""
# How RSA, PKCS #8, elliptic-curve, Ed25519 and OpenSSH private keys begin, and certificates do not.
_KEY_START = r"(?-i:MII[\w+/]{2}[AQgw]IBA|MHcCAQEE|MC4CAQAw|b3BlbnNzaC1rZXk)"
_KEY_LINE = r"(?:[a-z\d+/=]|\\/)"


class _Rule(NamedTuple):
    """The pattern's last group is the secret. A value in quotes may be held to a looser test."""

    kind: str
    cues: str
    pattern: str
    accepts: Callable[[str], object]
    accepts_quoted: Callable[[str], object] | None = None
    after: str = ""  # a pattern for what must come just before the cue
    not_after: str = ""


def _is_key(value: str) -> bool:
    """Tells a key from a slug, which after "token" or "auth" names a thing, unless it says that it is a secret."""
    return is_token(value) and (not is_slug(value) or bool(re.search(r"(?i)(?<![a-z])secret(?![a-z])", value)))


def _is_password_in_prose(value: str) -> bool:
    return is_unusual_word(value) and (is_random(value) or not is_name(value))


RULES = [
    # Line numbers, quotes and escapes may come between a key's lines; one cut short ends with the last of them.
    _Rule(
        "private-key",
        "-----begin mii mhccaqee mc4caqaw b3blbnnzac1rzxk",
        rf"""(?P<whole>(?:-----BEGIN[A-Z\d ]{{0,30}}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----|(?={_KEY_START}))
            (?:{_KEY_GAP}(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,100}}+){{0,4}}+
            (?:{_KEY_GAP}{_KEY_LINE}{{16,}}+)*+
            (?:(?:{_KEY_GAP}{_KEY_LINE}{{1,15}}+){{0,2}}{_KEY_GAP}-?-----END[A-Z\d ]{{1,50}}-----
                |{_BREAK}{_KEY_LINE}{{1,15}}+(?![ ]\w))?)""",
        re.compile(r"[A-Za-z\d+/]{16}").search,
    ),
    # URLs and headers.
    _Rule(
        "password", "://", r"""://[^\s/:"']{0,100}+:(?!\d+[/?,])(?P<whole>[^\s/"`\\]{1,300})@(?=[\w\[${<])""", is_given
    ),
    _Rule("token", "://", r"://(?P<whole>[\w.~%-]{16,300}+)(?::|:x-oauth-basic)?@", is_token),
    _Rule("token", "sig key", r"(?<=[?&;-])(?:sig(?:nature)?|(?<!-)key)=(?P<bare>[\w%+/=.~-]{16,}+)", is_token),
    _Rule(
        "token",
        "auth",
        rf"authorization{_ASSIGN}{_QUOTE}?(?:[a-z-]{{3,12}}[ ])?(?P<bare>[\w.~+/:-]{{8,}}+={{0,2}}+)(?![\w\"]\w)",
        lambda value: (is_unusual(value) and not is_slug(value)) or re.search("[a-z][A-Z]{2}.*[a-z][A-Z]|=$", value),
    ),
    _Rule("password", "auth", rf"auth=?\({_QUOTE}[^\s,]{{1,100}}+,[ ]?(?={_QUOTE}){_VALUE}", is_literal),
    _Rule("token", "bearer", r"bearer[ ](?P<bare>[\w.~+/=-]++)", _is_key),
    _Rule(
        "cookie",
        "cookie",
        rf"""cookie(?:{_QUOTE}?:)?[ ]?{_QUOTE}?
            (?P<whole>{_COOKIE}(?:;[ ]?(?!path=|domain=|expires=|max-age=|samesite=){_COOKIE})*+)""",
        lambda value: len(value) > LONGEST_JUDGED - 1 or any(map(is_unusual, re.split("[;=]", value)[1:])),
    ),
    # Commands.
    _Rule(
        "password",
        "curl",
        rf"curl{_ARGUMENTS}(?:-[a-z]{{0,4}}u[ ]?|--(?:proxy-)?user[ =]){_QUOTE}?[^\s:]{{0,100}}+:{_VALUE}",
        is_literal,
    ),
    _Rule(
        "password", "mysql mariadb", rf"(?:mysql[a-z]{{0,6}}|mariadb){_ARGUMENTS}(?-i:-p)(?!\d+:\d){_VALUE}", is_literal
    ),
    _Rule(
        "password",
        "pass log mongo",
        rf"(?:pass(?<=sshpass)|login|mongo[a-z]{{0,7}}){_OPTIONS}(?-i:-p)[ ]?{_VALUE}",
        lambda value: is_plausible(value) and not re.fullmatch(r"\d{2,5}(?::\d+)?", value),
        is_literal,
    ),
    _Rule("password", "redis-cli", rf"redis-cli{_ARGUMENTS}(?:-a|auth)[ ]{_VALUE}", is_literal),
    _Rule(
        "password",
        "pass",
        rf"(?<=--)pass(?:word|wd|phrase)?[ ](?!flag|option|arg|is[ ]){_VALUE}",
        is_plausible,
        is_literal,
    ),
    _Rule("password", "identified", rf"identified[ ](?:with[ ]\w{{1,40}}[ ])?by[ ](?=\\*['\"]){_VALUE}", is_literal),
    # A plain word counts only where it cannot be an argument in code or the start of a phrase.
    _Rule("password", PASSWORD_CUES, rf"{PASSWORD}{_SUFFIX}={_VALUE}(?<![,)])", is_plausible, is_literal),
    _Rule(
        "password",
        PASSWORD_CUES,
        rf"{PASSWORD}(?![ ]=[ ]\w){_ASSIGN}{_VALUE}(?<![,;)]){_END}",
        is_plausible,
        is_literal,
        not_after=r"\b(?:wrong|bad|invalid|incorrect|missing|expired|weak|lost|forgot(?:ten)?|no)[ ]",  # a message
    ),
    _Rule(
        "password",
        PASSWORD_CUES,
        rf"(?!pwd){PASSWORD}[ ](?:is|was|lautet):?[ ]{_VALUE}(?<![,;)]){_END}",  # "pwd" is also the current folder
        is_plausible,
        is_literal,
        not_after=r"\b(?:for|of|about|with|on)[ ](?:the|an?|my|our|your)[ ](?:\w+[ ])?",
    ),
    _Rule(
        "password",
        PASSWORD_CUES,
        rf"{PASSWORD}(?:{_ASSIGN}|[ ](?:{_IS}[ ])?(?=['\"])){_VALUE}",
        lambda value: (is_unusual(value) and not re.fullmatch(_TICKET, value)) or re.fullmatch(r"\d{4,}", value),
        is_literal,
    ),
    # Prose.
    _Rule(
        "password",
        PASSWORD_CUES,
        rf"(?:{PASSWORD}|(?<![\w-])(?-i:[Pp]ass)(?=[:=]))(?:{_SAYS}|=){_VALUE}{_DESCRIBES}",
        lambda value: _is_password_in_prose(value) or re.fullmatch(r"\d{6,}", value),
    ),
    # Several words, or groups of letters.
    _Rule(
        "password",
        "pass",
        rf"""(?:passphrase|(?<=app[ ])password)(?:{_SAYS}|=)(?P<whole>(?-i:[a-z]{{3,12}}+(?:[ ][a-z]{{3,12}}+){{3,11}}))
            {_END}""",
        lambda value: FUNCTION_WORDS.isdisjoint(value.split()) and not re.match(r"kept|never|\w+(?:ed|ly|ing) ", value),
    ),
    # Compilers, trains and ski lifts have passes too.
    _Rule(
        "password",
        "pass",
        rf"(?<![\w-])pass(?=[ ](?:is|for)[ ]){_SAYS}{_VALUE}",
        lambda value: _is_password_in_prose(value) or re.fullmatch(r"\d{6,}", value),
        after=r"^|\n|(?:[.,;]|\b(?:the|my|our|your|and|new|old|admin|root|user|db|ssh|wi-?fi))[ ]",
    ),
    _Rule(
        "password",
        PASSWORD_CUES,
        rf"{PASSWORD}(?:(?=[ ]{_WHICH}){_WORDS})??[ ]to[ ]{_VALUE}",
        _is_password_in_prose,
        after=r"\b(?:chang|(?:re)?set|updat|rotat|switch)\w*(?:[ ][\w'’-]+){0,4}[ ]",
    ),
    _Rule(
        "password",
        PASSWORD_CUES,
        rf"(?!(?<!\S)passwd[ ]){PASSWORD}(?:,?[ ]|:?\n\n?){_VALUE}(?![ ]is[ ])",  # that command takes a user
        _is_password_in_prose,
    ),
    _Rule("secret", "secret", rf"secret(?:{_ASSIGN}|[ ]is[ ]){_VALUE}", is_unusual_secret),
    _Rule(
        "password",
        "log sig cred pass",
        rf"""(?:log(?:ged)?[ ]?in|sign(?:ed)?[ ]in|cred(?:ential)?s?|(?<=/)pass(?:word)?)\b
            (?:[^\n.]{{0,60}}?(?:[ ](?:as|with|using|is|are)|:))?[ ]`?[\w.@+-]{{1,60}}+`?
            (?:[ ]/[ ]|[/:](?!/)){_VALUE}""",
        _is_password_in_prose,
    ),
    _Rule(
        "password",
        "pin",
        rf"(?<![a-z])pin(?:[ _]?code)?(?:{_ASSIGN}|[ ]{_IS}[ ]){_QUOTE}?(?P<whole>\d{{4,8}})\b(?![.-]\d)",
        bool,
    ),
    _Rule("token", TOKEN_CUES, rf"{_TOKEN}(?:{_ASSIGN}|(?<!auth){_QUOTE},[ ]?(?={_QUOTE}\w{{20}})){_VALUE}", _is_key),
    _Rule("token", "secret key token", rf"(?:secret|(?<=api.)key|(?<=secret.)key|(?-i:TOKEN))={_VALUE}", is_token),
    # A digest's digits are a key only where a person or a variable's name says so; in data, "key" names a record.
    _Rule(
        "token",
        "key",
        r"""key(?:(?:[ ]for(?:[ ][\w.-]{1,30}+){1,4}?)?(?:[ ]is:?|:)[ ]|(?<=_key)[ ]?=[ ]?)["'`]?
            (?![\da-f]{40}\b)(?P<whole>[\da-f]{24,128}+)\b""",
        is_token,
        not_after=r"(?:cache|primary|foreign|partition|sort|row|object|lookup|idempotency|hash|pub(?:lic)?)[ _-]?",
    ),
    _Rule(
        "token",
        TOKEN_CUES,
        rf"{_TOKEN}(?:(?:[ ](?:for|of)(?:[ ][\w.-]{{1,30}}+){{1,5}}?)?(?:[ ]{_IS}:?|:))?[ ]{_VALUE}",
        lambda value: (
            len(value) > 15 and _is_key(value) and not re.search(r"[g-z][a-z]{2}\d*[\W_][a-z]{3}|sha\d+:", value)
        ),
    ),
]


def apply_rule(rule: _Rule, texts: list[str], places: Iterable[tuple[int, int]]) -> Iterator[tuple[int, Span]]:
    done = (0, 0)
    for number, position in places:
        if (number, position) < done or not (match := _compiled(rule.pattern).match(texts[number], position)):
            continue
        if not _fits_what_precedes(rule, texts[number], position):
            continue
        group = match.lastgroup or 0
        value = match[group]
        if group == "bare":  # Closing punctuation belongs to the sentence.
            value = value.rstrip(".,;:?)]}>").removesuffix("**")
        accepts = rule.accepts_quoted if group == "quoted" and rule.accepts_quoted else rule.accepts
        start = match.start(group)
        accepted = value and accepts(value[:LONGEST_JUDGED])
        if accepted:
            yield number, Span(start, start + len(value), rule.kind)
        if accepted or len(match[group]) > LONGEST_JUDGED:
            done = (number, match.end())


def _fits_what_precedes(rule: _Rule, text: str, position: int) -> bool:
    def follows(pattern: str) -> bool:
        return bool(_compiled(rf"(?:{pattern})\Z").search(text, max(0, position - _LONGEST_LEAD), position))

    return (not rule.after or follows(rule.after)) and not (rule.not_after and follows(rule.not_after))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, FLAGS)
