"""Closed classes of words. The judge learns what they mean from its examples; they only let languages share that."""

import re

from memoryapp.core.languages import FUNCTION_WORDS


def _cue(spaced: str, unspaced: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{spaced})(?![\w-])|{unspaced}", re.IGNORECASE)


_LIGHT = "actually again all also always get go got make must need now ok one only out remember run still up use want"
EMPTY = FUNCTION_WORDS["english"] | FUNCTION_WORDS["swedish"] | frozenset(_LIGHT.split()) | {"used", "uses", "using"}
CHANGED = _cue(
    r"(?<!for )(?<!right )now(?! and then)|no longer|any ?more|any longer|no more|these days|nowadays|going forward"
    r"|from (?:today|here on)|as of|instead|used to|after all|correction|replaces|t(?:ook|aken) over|g(?:ave|iven) up"
    r"|(?:mov|chang|switch|renam|migrat|relocat|replac|upgrad|downgrad|rais|lower|reduc|increas|decreas|updat)ed"
    r"|(?:bump|extend|shorten|postpon|reschedul|retir|deprecat|swapp|stopp|cancell?)ed|switching|obsolete|quit|left"
    r"|nu|numera|längre|i ?stället|hädanefter|framöver|från och med|(?:flytta|ändra|sluta)(?:t|de|ts|des)|bytt|bytte"
    r"|höjts|sänkts|tagit över|jetzt|mehr|ab sofort|statt|verschoben|umgezogen|umgestiegen|geändert|maintenant"
    r"|désormais|déplacée?|déménagé|changé|passée?s?|ahora|ya no|cambi(?:amos|ado|ó)|mudado|agora|mudamos|adesso"
    r"|spostat[ao]|trasferit[ao]|voortaan|теперь|больше не|переехала?|перешли",
    "现在|不再|如今|今后|以后|戒了|离职|停用|废弃|不用了|接手|[改换变搬迁涨降][成为到用在至了]|(?:调整|提前|推迟|延长|缩短)[为到]|変更|이제",
)
DENYING = _cue(
    r"not|no|never|nor|cannot|\w+n['’]t|(?:do|does|did|is|are|ca|wo)nt|without|instead of|rather than|inte|ej|aldrig"
    r"|ingen|inga|nicht|kein\w*|nie|niemals|pas|jamais|nunca|não|non|niet|geen|не|нет",
    "[不别没]|禁止|ません",
)
# What follows one of these is being left behind.
LEAVING = _cue(
    r"used to|from(?! now)|off|instead of|rather than|no longer|left|quit|sold|lost|out of|g(?:ave|iven) up|tired of"
    r"|stop(?:ped)?|(?:dropp|ditch|swapp|replac|cancell?|remov|retir|abandon)ed|från|slutat|statt|von|вместо",
    "从|不再|戒了|から",
)
FUTURE = _cue(
    r"will|\w+['’]ll|going to|due to|plan(?:s|ning)?|might|hop(?:e|ing)|considering|next|soon|someday|eventually"
    r"|kommer att|nästa|wird|werde|nächste\w?|vais|prochaine?|voy a|que viene|próxim[ao]|будет",
    "明年|下个?[周月]|打算|计划|将",
)
PAST = _cue(
    r"was|were|ago|back (?:in|when|then)|used to|once|originally|formerly|previously|until|(?:19\d|20[01])\d"
    r"|förr|som barn|früher|damals|autrefois|avant|antes|de niño|da piccolo|раньше",
    "以前|曾经|小时候|当年|原来",
)
ADDING = _cue(r"also|too|as well|besides|another|second|också|även|auch|aussi|también|também|anche|ook|тоже", "也|另外")
CALENDAR = _cue(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?|weekends?|(?:mån|tis|ons|tors|fre|lör|sön|var)dag\w*"
    r"|\w+(?:tags?|woch)|(?:lun|mar|mercre|jeu|vendre|same)dis?|january|february|march|april|june|july|august"
    r"|(?:septem|octo|novem|decem)ber",
    "(?:周|星期)[一二三四五六日天末]|工作日|.曜日",
)
DURATION = _cue(r"(?:second|minute|hour|day|week|month|year)s?|dagar|veckor|månader|tagen?|jours|d[ií]as", "[天秒]")
HEDGED = _cue(r"pretty sure|as far as i (?:know|can tell)|afaik|iirc|i (?:guess|reckon|assume)|tror jag", "好像|我记得")
HEARSAY = _cue(
    rf"{HEDGED.pattern}|i (?:heard|believe)|apparently|supposedly|according to|jag tror|påstår|enligt|tydligen",
    "听说|据说",
)
# The sentence says that there is only one.
EXCLUSIVE = _cue(
    r"source of truth|authoritative|canonical|official|default|primary|main|only|prefix(?:es)?|convention|standard"
    r"|the one|go by|bara|endast|standard",
    "唯一|默认|只|为准",
)
FIRST_PERSON = _cue(r"i|i'?m|i'?ve|my|jag|min|mitt|mina", "我(?!们)")
NUMBERS = {
    word: str(value)
    for words in ("two three four five six seven eight nine ten eleven twelve", "två tre fyra fem sex sju åtta nio tio")
    for value, word in enumerate(words.split(), 2)
}


def is_about_speaker(text: str, person: str) -> bool:
    """An analyzer may put the speaker's name before words in the first person."""
    return FIRST_PERSON.match(text.removeprefix(f"{person}: ")) is not None
