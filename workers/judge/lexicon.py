"""The closed classes of words that the built-in judge knows, in English, Swedish and Chinese, with a few beyond."""

import re

from memoryapp.core.text import STOP_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _cue(spaced: str, unspaced: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{spaced})(?![\w-])|{unspaced}", re.IGNORECASE)


def _groups(text: str) -> dict[str, str]:
    """Each word of a line, to the line's first."""
    return {word: line.split()[0] for line in text.strip().splitlines() for word in line.split()}


SWEDISH = _words("""
    och att det är som på av för med till den har de inte om ett vi jag du han hon ni var vara ska skall kan från så
    man sig min mitt mina vår vårt våra din ditt nu när eller efter hos vid ju också bara alltid aldrig numera då där
    här mig oss detta denna blir blev hade får vill säger finns ingen inga
""")
EMPTY = (
    STOP_WORDS
    | SWEDISH
    | _words("""
        also always actually again all already anymore anything anyway back because being both btw currently each else
        even ever every everything fyi get gets go goes going got gotta hey im ive just let lets like make may might
        more must need needs note now ok okay oh one only onto otherwise out over per please pls really remember right
        run runs same since some still sure take takes thats theres thing things too u under until up us use used uses
        using very via want wants way well whats while yeah yes yet ll ve re d m en o
        require requires required necessary väl nog
    """)
)
# These stand before a noun without narrowing it.
LIGHT = _words("""
    add ask avoid call check choos creat current do find give keep new next old post prefer put read send set show start
    tell total usual whole write ge skriv visa ny
""")
# What is said of many things, so that two statements may share it and still be about two.
COMMON = LIGHT | _words("allow come deadlin limit own approv day time work say")
DECIDING = _words("agre decid settl confirm approv")  # stems
# What follows one of these, up to the end of its clause, is denied or given up.
DENYING = _words("""
    not no never dont doesnt didnt isnt arent wasnt werent wont cant cannot shouldnt mustnt without nothing none nor
    skip avoid stop stopped quit left drop dropped ditch ditched hate hates dislike dislikes distrust exclude forget
    remove removed unset cancelled canceled replaces formerly previously instead_of nobody sold scrapped
    inte ej aldrig ingen inget inga utan slutat slutade sluta hatar undvik skippa lämnat lämnade
    nicht kein keine nie pas jamais nunca não 不
""")
# What stands before one of these in its clause is over.
ENDING = _words("""
    gone retired deprecated archived obsolete decommissioned dead discontinued disabled superseded replaced lapsed
    unnecessary closed ended over_now died wiped scrapped folded borta nedlagd stängd avvecklad 废
""")
# What follows one of these is a value rather than the thing that has it.
INTRODUCING = _words("""
    is are am be was were to into in at on use uses using via through from with by now called named as runs stays
    prefer prefers want wants : = är till i på med hos heter använd använder nu numera 是
""")
CLAUSE_WORDS = _words("but because since so although though while whereas unless men eftersom så")

# Phrases that become one word, so that the lists above can hold them.
PHRASES = [
    (_cue(r"instead of|rather than|in place of|i ?stället för"), " , instead_of "),
    (
        _cue(r"(?:(?:is|are|'s) )?(?:no longer|not|n't) (?:needed|required|necessary|used|valid|supported)"),
        " over_now ",
    ),
    (
        _cue(r"no longer (?:works?|exists?|applies)|(?:was|were|been|got|is|are) (?:removed|dropped|deleted)"),
        " over_now ",
    ),
    (
        _cue(r"(?:shut|turned|switched) (?:down|off)|(?:behövs|gäller|används|fungerar) inte (?:längre|mer)"),
        " over_now ",
    ),
    (_cue(r"no longer|no more|inte längre|used to(?: be)?"), " not "),
    (_cue(r"(?:took|takes|taken) over ((?:\S+ ){1,5}?)from"), r"owns \1, not "),
    (_cue(r"left(?= (?:in|last|us|the (?:team|company))\b|[,.])|har slutat(?=[,.])"), " over_now , "),
    (_cue(r"(?:swapp|trad|ditch|dropp)ed ((?:\S+ ){1,3}?)for"), r"not \1, use"),
    (_cue(r"(?:i['’]?m|i am|gone|went) off(?! (?:to|on|for)\b)"), " not "),
    (_cue(r"went (?:under|bust)|(?:is|are) history"), " over_now "),
    (_cue(r"(?:an|one|en) (hour|minute|week|timme|vecka)"), r"1 \1"),
    (_cue(r"(kept|keep|for|after|within|only|just) a (day|week|month|year)"), r"\1 1 \2"),
    (_cue(r"(?<!the )(?<!that )(?<!this )(?<!no )one (\w+)(?= (?:is|per|a|each)\b)"), r"1 \1"),
    (_cue(r"(is|are) (?:fine|ok|okay)"), r"\1 allowed"),
    (re.compile(r" (?:->|→) "), " to "),
    (_cue(r"(it|that)['’]s"), r"\1 is"),
    (_cue(r"twice"), "2 times"),
    (_cue(r"drop (?:a|an|me|us|by)"), "send"),
    (_cue(r"roll(?:s|ed|ing)? ?backs?"), "rollback"),
    (_cue(r"sign(?:s|ed|ing)?[ -]?off"), "approve"),
    (re.compile(r"\b(do|does|did|is|are|was|were|wo|ca|should|must)n['’]t\b", re.IGNORECASE), r"\1nt"),
]
CHINESE_PHRASES = [
    (re.compile("不用了|不要了|不需要了|停用|废弃|作废|下线|取消了"), " 废 "),
    (re.compile("调走了?|离职了?|走了"), " 废 ，"),
    (re.compile("[发交报]给"), " 是 "),
    (re.compile("而不是|而非"), " ，不 "),
    (re.compile("不再|不要|不用|不是|不能|不喜欢|别再|(?<![特区级类分个性识告])别|没有|禁止|离开了?|不"), " 不 "),
    (re.compile("[改换变调搬迁移升降提][成为到用在至去]了?|使用|位于|[是为在到用叫由归]"), " 是 "),
    (re.compile("负责"), " 负责 "),
    (
        re.compile(
            "我们|你们|他们|现在|目前|以后|今后|已经|一直|总是|每次|一律|都要|需要|必须|可以|应该|这个|那个|一下|记住|其实|"
            "好像|听说|[的了吗呢吧啊我你他她它都也就还又很把被给和与及请要得这那只]"
        ),
        " ",
    ),
]

CHANGED = _cue(
    r"(?<!for )(?<!right )now(?! and then)|no longer|any ?more|any longer|no more"
    r"|these days|nowadays|going forward|from (?:today|here on|next)"
    r"|as of|effective|starting (?:today|this|next|from)|henceforth|instead|used to|previously|formerly|after all"
    r"|(?:mov|chang|switch|renam|migrat|relocat|replac|upgrad|downgrad|rais|lower|reduc|increas|decreas|updat)ed"
    r"|(?:bump|extend|shorten|postpon|reschedul|revis|retir|deprecat|archiv|promot|doubl|halv|tighten|relax)ed"
    r"|(?:mov|chang|switch)ing|replaces|supersedes|(?:bump|raise|lower|change|switch|move|cut|push|drop)"
    r"(?: \S+){0,4} to|make (?:it|that)|(?:went|gone|is|put(?: \w+){1,2}) (?:up|down) to"
    r"|(?:has|have) gone to|swapped|died"
    r"|(?:^|(?<=\. ))new(?= \w+[,:]|(?: \w+){1,2} (?:is|says)\b)|pushed (?:back|out)|brought forward"
    r"|on (?:\w+ )?leave|on sabbatical|shifted|upped|cancell?ed|turned(?: \S+){0,2} (?:up|down)|turns out|ny tid"
    r"|g(?:ave|iven) up|(?:went|gone) over to"
    r"|took over|takes over|taken over|obsolete|decommissioned|discontinued|stop \w+ing"
    r"|(?:the|my|our) new(?: \w+){1,3} is|correction|scratch that|changed my mind|quit|stopped"
    r"|started at|joined (?-i:[A-Z]\w+)|left"
    r"|nu|numera|nuförtiden|inte längre|i ?stället|hädanefter|framöver|från och med|fr[. ]o[. ]m"
    r"|(?:flytta|ändra|sluta|börja)(?:t|de|ts|des|d)|(?:byt|höj|sänk)(?:t|te|de|ts|des|er)|tagit över|tog över"
    r"|jetzt|nicht mehr|maintenant|désormais|ahora|ya no|agora",
    "现在|目前|不再|改[喝吃坐去做]|戒了|调走|离职|下线|提到.{1,8}了|如今|今后|[改换变调搬迁移升降][成为到用在至去了]|已经?[改换搬停废]|停用|废弃|作废|不用了|接手|提前到|推迟到|延长到|缩短到",
)
# These say that something else held before, which "now" or "moved" alone does not.
REPLACING = _cue(
    r"instead|any ?more|no longer|from now on|from here on|these days|switch(?:ed|ing)|swapped|ditched|changed|replaced"
    r"|gave up|given up|quit|stopped|off \w+(?: \w+)?,|bytt|bytte|i ?stället|inte längre|slutat|numera",
    "改[成为到用喝吃坐去做]|换[成到了]|不再|戒了",
)
# It opens with something that happened, other than the speaker's own doing, a saying or a deciding.
EVENT = _cue(
    r"^(?!i\b)(?:(?!(?:is|are|be|gets?|means|if|when|that|as|because)\b)[\w#'’-]+ ){0,5}"
    r"(?!agreed|decided|settled|asked|checked|mentioned|confirmed|wanted|picked|used|\w*eed\b|shred|embed)"
    r"(?:(?<!['’]s )(?<!['’]re )[a-z]{3,}ed(?= |[,.])|lost|went|gave|took|ran out|sold|broke|won|has been|have been)"
)
HEDGED = _cue(r"pretty sure|as far as i (?:know|can tell)|afaik|iirc|i (?:guess|reckon|assume)|tror jag", "好像|我记得")
HEARSAY = _cue(
    r"i (?:think|believe|guess|reckon|heard|assume|thought)|afaik|iirc|apparently|supposedly|probably|presumably"
    r"|pretty sure|as far as i|must have|seems?|according to|(?<!i )(?:says|claims|insists|reckons|thinks)"
    r"|jag tror|tror jag|säger|påstår|enligt|tydligen|nog|väl",
    "好像|听说|据说|我记得|大概|可能|似乎",
)
ADDING = _cue(r"also|too(?=[,.]|$)|as well|in addition|också|även", "也|另外")
# The sentence says that there is only one.
EXCLUSIVE = _cue(
    r"source of truth|authoritative|canonical|official|default|primary|main|only|prefix(?:es)?|convention|standard"
    r"|the one|go by|bara|endast|standard",
    "唯一|默认|只|为准",
)
ROLES = _cue(
    r"owns?|owner|contact|leads?|manager|manages|boss|responsible|approver?s?|in charge|maintain(?:s|er)"
    r"|handles|holds|chair|took over|takes over|taken over|ansvarar|ansvarig|chef|kontakt(?:person)?|tagit över",
    "负责|联系人|主管|老板|接手|归.{1,4}管",
)
FIRST_PERSON = _cue(r"i|i'?m|i'?ve|my|jag|min|mitt|mina", "我(?!们)")
# What a person has one of, and names in many ways.
PERSONAL_ATTRIBUTES = {
    "home": _cue(
        r"(?:i|we)(?: \w+)? (?:live|moved|relocated)|(?:lives?|living|based|relocated) in|bor|flytta(?:t|de)",
        "住在|搬[到去家]",
    ),
    "employer": _cue(
        r"works?(?: as(?: \w+){1,4})? (?:at|for)|working (?:at|for)|(?:day |new )job|employer"
        r"|(?:started at|joined) (?-i:[A-Z]\w+)|jobbar(?: \w+)? (?:på|hos)|arbetar|börja(?:t|de) (?:på|hos)|nytt jobb",
        "上班|入职|跳槽|就职",
    ),
}

SYNONYMS = _groups("""
    production prod
    staging stage stg
    development dev
    database db databases
    repository repo repositories
    configuration config configs
    limit cap capped maximum max ceiling threshold tops gräns gränsen högst 上限 最多
    deadline due cutoff
    keep kept retain retained retention stay stays
    approve approval approver approves
    own owner owns owned responsible ansvarar ansvarig
    manager boss
    meeting meet meets mtg
    start starts begin begins
    prefer like likes love loves
    host box machine server
    mail email emails mails
""")
# Two statements that each name another of one set are about different things.
SETTINGS = (
    _words("production staging development sandbox qa"),
    _words("linux macos mac windows"),
    _words("android ios"),
    _words("frontend backend"),
    _words("minimum min limit"),
    _words("weekday weekend"),
    _words("summer winter"),
    _words("morning evening afternoon night"),
    _words("internal external"),
    _words("inbound outbound"),
    _words("read write connect"),
    _words("upload download"),
)
DAYS = _groups("""
    monday mondays mon måndag måndagar måndagen 周一 星期一
    tuesday tuesdays tue tues tisdag tisdagar tisdagen 周二 星期二
    wednesday wednesdays wed onsdag onsdagar onsdagen 周三 星期三
    thursday thursdays thu thurs torsdag torsdagar torsdagen 周四 星期四
    friday fridays fri fredag fredagar fredagen 周五 星期五
    saturday saturdays lördag lördagar lördagen 周六 星期六
    sunday sundays söndag söndagar söndagen 周日 周天 星期日 星期天
""")
MONTHS = _groups("""
    01 january jan januari
    02 february feb februari
    03 march mars
    04 april apr
    05 maj
    06 june jun juni
    07 july jul juli
    08 august aug augusti
    09 september sep sept
    10 october oct oktober okt
    11 november nov
    12 december dec
""")
NUMBERS = _groups("""
    1 一
    2 two två 两 二
    3 three tre 三
    4 four fyra 四
    5 five fem 五
    6 six sex 六
    7 seven sju 七
    8 eight åtta 八
    9 nine nio 九
    10 ten tio 十
    12 twelve tolv 十二
    15 fifteen femton 十五
    20 twenty tjugo 二十
    30 thirty trettio 三十
    40 forty fyrtio 四十
    50 fifty femtio 五十
""")
UNITS = _groups("""
    percent % pct procent
    duration m ms s sec secs second seconds min mins minute minutes h hr hrs hour hours d day days wk wks week weeks
    duration month months year years sekunder minuter timmar dagar dygn veckor månader år 秒 分钟 小时 天 周 个月
    size kb mb gb tb kib mib gib mi gi
    money $ € £ usd eur gbp sek kr kronor dollars euros euro pounds 元 块
    time am pm uhr 点
""")


def is_about_speaker(text: str, person: str) -> bool:
    """An analyzer may put the speaker's name before words in the first person."""
    return FIRST_PERSON.match(text.removeprefix(f"{person}: ")) is not None
