"""Commands with placeholders, such as `tool start --task <id>`, and whether a real call fits one."""

import glob
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from memoryapp.core.shell import OPERATOR, TOKEN

PLACEHOLDER = re.compile(r"(?<!<)<[^\W\d](?:[\w .|/-]{0,38}\w)?>")
CODE = re.compile(r"`([^`]+)`")
IN_PROSE = re.compile(f"`[^`]*`|({PLACEHOLDER.pattern})")
GAP = "\ufdd0"  # a noncharacter; it stands in for a placeholder, whose brackets a shell would take for operators
FLAG = re.compile(r"--?[^\s=]+=|--?\S+$")
# What may stand before the program, so that the next word is still one.
PRELUDE = re.compile(
    r"\w+=.*|-.*|\d+[smh]?|[!$]|/run|sudo|doas|env|time|timeout|nohup|nice|exec|eval|xargs|watch|command"
    r"|then|else|do|if|npx|bunx|uvx",
    re.DOTALL,
)
SHELL = re.compile(r"(?:\S*/)?(?:ba|z|da)?sh")
ENCLOSED = re.compile(r"""`([^`]+)`|"([^"]+)"|(?<!\w)'([^']+)'|“([^“”]+)”""")
PROSE_MARKS = re.compile(r"(?<=\w)'(?=\w)|(?<=\w)[.,:!?]+(?=\s|$)|[。，：！？]")


def fitted(wording: str, calls: Iterable[str]) -> list[str]:
    """Returns the code spans with placeholders that one of these calls fits, token by token."""
    templates = [code for code in CODE.findall(wording) if PLACEHOLDER.search(code)]
    readings = [_tokens(reading) for call in calls for reading in _readings(call)] if templates else []
    return [code for code in templates if any(_occurs(_template(code), reading) for reading in readings)]


def without(wording: str, templates: Iterable[str]) -> str:
    """Takes these code spans out, and those that only name a placeholder."""
    known = set(templates)
    return CODE.sub(lambda code: " " if code[1] in known or PLACEHOLDER.fullmatch(code[1]) else code[0], wording)


def as_code(wording: str, quoted: str) -> str:
    """Puts backticks round each placeholder in prose, which Markdown would take for a tag and hide."""
    return IN_PROSE.sub(lambda found: f"`{found[1]}`" if found[1] and found[1] not in quoted else found[0], wording)


def _readings(call: str) -> Iterator[str]:
    """Yields a call as a shell reads it, as a command amid prose, and each command that it may hold in quotes."""
    yield call
    yield PROSE_MARKS.sub(" ", call)
    yield from ("".join(groups) for groups in ENCLOSED.findall(call))


def _tokens(command: str) -> list[tuple[str, bool]]:
    """Returns each token, and whether it is an argument: no operator, and nothing that says which program runs."""
    tokens, program = [], ""
    for token in TOKEN.findall(command.replace("\\\n", " ")):
        if OPERATOR.fullmatch(token):
            tokens.append((token, False))
            program = program if token[-1] in "<>" or token[0] in "<>0123456789" else ""
        elif program:
            is_script = SHELL.fullmatch(program) and re.fullmatch(r"-\w*c", tokens[-1][0])
            tokens.append((token, not is_script))
        else:
            tokens.append((token, "=" in token))
            program = "" if PRELUDE.fullmatch(token) else token
    return tokens


def _template(code: str) -> list[str]:
    """Returns its tokens, or none if a placeholder stands where the program does."""
    tokens = _tokens(PLACEHOLDER.sub(GAP, code))
    # One argument or a flag's value, as in `feat/<topic>` or `--task <id>`, is a part of a command.
    is_part = (len(tokens) == 1 and tokens[0][0].strip(GAP + "\"'")) or code.startswith("-")
    if not is_part and any(GAP in token and not is_argument for token, is_argument in tokens):
        return []
    return [token for token, _ in tokens]


def _occurs(template: list[str], call: list[tuple[str, bool]]) -> bool:
    starts = range(len(call) - len(template) + 1) if template else ()
    return any(all(_fits(token, *call[at + step]) for step, token in enumerate(template)) for at in starts)


def _fits(token: str, real: str, is_argument: bool) -> bool:
    if GAP not in token:
        return token == real
    parts, value = _unquoted(token).split(GAP), _unquoted(real)
    flag = FLAG.match(value)
    if not is_argument or (flag and not (flag[0].endswith("=") and parts[0].startswith(flag[0]))):
        return False
    return fnmatchcase(value, "?*".join(map(glob.escape, parts)))


def _unquoted(token: str) -> str:
    return token.replace('"', "").replace("'", "")
