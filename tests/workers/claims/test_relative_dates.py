from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryapp.core.hashed_phrases import DATE_BESIDE
from workers.claims.relative_dates import WORDS, annotated, dates_alone, dates_in

WEDNESDAY = date(2026, 12, 23)


def dated(text, today=WEDNESDAY):
    return annotated(text, dict(dates_in(text, today)))


@pytest.mark.parametrize(
    "meant",
    [
        "The freeze starts next Tuesday (2026-12-29).",
        "Next Friday (2027-01-01) we move.",
        "Mira: Yesterday (2026-12-22) I started at the mill.",
        "It ships this Friday (2026-12-25), not this coming Monday (2026-12-28)",
        "Yesterday (2026-12-22) Mira was hired, and today (2026-12-23) by Ana Berg",
        "Moved last Monday (2026-12-21) and last Wednesday (2026-12-16)",
        "Due thursday next week (2026-12-31)",
        "Due next week on Thursday (2026-12-31)",
        "Due on Thursday of next week (2026-12-31)",
        "Ana leaves tomorrow (2026-12-24); Bo came last night (2026-12-22)",
        "I told her yesterday (2026-12-22) and saw the film today (2026-12-23)",
        "Come over the day after tomorrow (2026-12-25)",
        "It ends next month (2027-01), not next year (2027)",
        "It is due by the end of next month (2027-01)",
        "We migrate next week (2026-12-28 – 2027-01-03)",
        "It lapses three weeks from today (2027-01-13)",
        "It lapses a week from tomorrow (2026-12-31)",
        "It lapses two weeks from now (2027-01-06)",
        "We wed three years ago today (2023-12-23)",
        "It opened a month ago yesterday (2026-11-22)",
        "It broke two days before yesterday (2026-12-20)",
        "Pack two days before next Friday (2026-12-30)",
        "It began a week ago last Monday (2026-12-14)",
        "They turn off the old API in 30 days (2027-01-22)",
        "Ana will join in two months (2027-02)",
        "Retired 10 days ago (2026-12-13), begun two months ago (2026-10)",
        "Port 8080 closes at 5 tomorrow (2026-12-24)",
        "From tomorrow (2026-12-24), always sign commits",
        "Frysningen börjar nästa tisdag (2026-12-29)",
        "Vi flyttar i övermorgon (2026-12-25), inte imorgon (2026-12-24)",
        "Klart om två veckor (2027-01-06)",
        "Bytt för tre dagar sedan (2026-12-20) och förra fredagen (2026-12-18)",
        "Vi gifte oss för ett år sedan igår (2025-12-22)",
        "Vi byter nästa månad (2027-01)",
        "下周四 (2026-12-31)开始封版",
        "这个星期天 (2026-12-27)迁移，后天 (2026-12-25)演练",
        "下个月 (2027-01)改用新仓库，明年 (2027)停用旧的",
        "将在三天后 (2026-12-26)停用",
        "一年前的昨天 (2025-12-22)签了合同",
    ],
)
def test_the_date_is_put_beside_the_words_once(meant):
    assert dated(DATE_BESIDE.sub("", meant)) == meant
    assert dated(meant, date(2027, 5, 5)) == meant


@pytest.mark.parametrize(
    "said",
    [
        # Compounds of which only a part could be read
        "We meet the Friday after next week.",
        "It closed the week before last.",
        "It is a year ago this week that we moved.",
        "We moved two years and three months ago.",
        "We moved a year and a half ago.",
        "We moved twenty-one days ago.",
        "We moved 1.5 years ago, or 2-3 weeks ago.",
        "We moved over a year ago.",
        "It is due a fortnight from tomorrow.",
        "It is due a week tomorrow.",
        "It is due tomorrow week.",
        "It is due 14 business days from tomorrow.",
        "We met a month ago on Friday.",
        "去年的今天我们搬家了",
        # Titles, names, quotations and code
        "We saw Edge of Tomorrow and Last Week Tonight.",
        "She writes for USA Today.",
        "Tomorrow Never Dies bored me.",
        "Yesterday is the best song they wrote.",
        "Yesterday by the Beatles was our first dance.",
        "the best movie is the day after tomorrow",
        "my band is called last tuesday",
        "I keep rereading *tomorrow and tomorrow*.",
        "我在看《明天会更好》",
        "Run `date -d tomorrow` or report --since=yesterday from logs/today.",
        "Call date.today() and read today.log or $TODAY.",
        'Write dates in full, not "tomorrow".',
        # Habits and figures of speech
        "Tokens expire in 30 days.",
        "The job loads yesterday's partition.",
        "Always compare with last week.",
        "Never deploy rows from yesterday.",
        "On Mondays we go through last week.",
        "When I say tomorrow, count working days.",
        "Payroll runs on the last Friday of the month.",
        "Invoices go out last Friday of the month.",
        "A failed run is retried the next week.",
        "Deploys are on Tuesdays, and timesheets are due by Friday.",
        "He spends like there's no tomorrow.",
        "We train the leaders of tomorrow.",
        "I wasn't born yesterday.",
        "Rapporten visar alltid förra veckan.",
        "每次都跑昨天的数据",
        "线上周期是三十天，版本周报另发",
        "说明天气接口的用法",
        # In doubt, or dated already
        "The change is for this Monday.",
        "It starts tomorrow, 2026-12-24.",
        "It starts tomorrow, December 24.",
        "It started on 2026-12-22 (yesterday).",
    ],
)
def test_nothing_is_added(said):
    assert dated(said) == said


def test_a_span_is_read_with_the_words_around_it():
    text = "We signed a year ago yesterday.\n```\nreport yesterday\n```\nWe move tomorrow."
    spans = [(start, start + len(word)) for word in ("yesterday", "report yesterday") for start in [text.index(word)]]
    assert [dates_in(text, WEDNESDAY, *span) for span in spans] == [[("a year ago yesterday", "2025-12-22")], []]


def test_two_ways_to_name_a_day_are_alike():
    assert dates_alone(dated("We move tomorrow.")) == dates_alone(dated("We move today.", date(2026, 12, 24)))
    assert dates_alone("We saw Dune (2021) last year (2025).") == "We saw Dune (2021) 2025."


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.dates(date(2000, 1, 1), date(2100, 1, 1)))
def test_next_tuesday_is_the_same_tuesday_in_each_language(today):
    [day] = {date.fromisoformat(dates_in(said, today)[0][1]) for said in ("next Tuesday", "nästa tisdag", "下周二")}
    assert (day.weekday(), (day - today).days + today.weekday()) == (1, 8)


PLAIN_WORDS = [word for words in WORDS.values() for pattern in words.values() for word in pattern.split("|")]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*filter(str.isalpha, PLAIN_WORDS), "day", "weeks", "999", "Friday"])), st.dates())
def test_the_words_always_stay(words, today):
    said = " ".join(words)
    assert DATE_BESIDE.sub("", dated(said, today)) == said
