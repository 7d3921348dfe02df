from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workers.claims.relative_dates import resolve

WEDNESDAY = date(2026, 12, 23)


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("The freeze starts next Tuesday.", "The freeze starts Tuesday 2026-12-29."),
        ("Next Friday we move.", "Friday 2027-01-01 we move."),
        ("It ships this Friday, not this Monday", "It ships Friday 2026-12-25, not Monday 2026-12-28"),
        ("Moved last Monday and last Wednesday", "Moved Monday 2026-12-21 and Wednesday 2026-12-16"),
        ("Due thursday next week", "Due Thursday 2026-12-31"),
        ("Due next week on Thursday", "Due Thursday 2026-12-31"),
        ("Frozen until Monday", "Frozen until Monday 2026-12-28"),
        ("Ana leaves tomorrow; Bo came yesterday", "Ana leaves 2026-12-24; Bo came 2026-12-22"),
        ("Off the day after tomorrow", "Off 2026-12-25"),
        ("It ends next month, not next year", "It ends January 2027, not 2027"),
        ("We migrate next week", "We migrate the week of 2026-12-28"),
        ("It lapses three weeks from today", "It lapses 2027-01-13"),
        ("It lapses a week from tomorrow", "It lapses 2026-12-31"),
        ("They turn off the old API in 30 days", "They turn off the old API on 2027-01-22"),
        ("Ana will join in two months", "Ana will join in February 2027"),
        ("Retired 10 days ago, begun two months ago", "Retired 2026-12-13, begun October 2026"),
        ("From tomorrow, always sign commits", "From 2026-12-24, always sign commits"),
        ("Frysningen börjar nästa tisdag", "Frysningen börjar tisdag 2026-12-29"),
        ("Vi flyttar i övermorgon, inte imorgon", "Vi flyttar 2026-12-25, inte 2026-12-24"),
        ("Klart om två veckor", "Klart 2027-01-06"),
        ("Bytt för tre dagar sedan och förra fredagen", "Bytt 2026-12-20 och fredag 2026-12-18"),
        ("Vi byter nästa månad", "Vi byter januari 2027"),
        ("下周四开始封版", "2026年12月31日开始封版"),
        ("这个星期天迁移，后天演练", "2026年12月27日迁移，2026年12月25日演练"),
        ("下个月改用新仓库", "2027年1月改用新仓库"),
        ("将在三天后停用", "将在2026年12月26日停用"),
    ],
)
def test_relative_dates_become_dates(said, meant):
    assert resolve(said, WEDNESDAY) == meant
    assert resolve(meant, WEDNESDAY) == meant


@pytest.mark.parametrize(
    "said",
    [
        "Tokens expire in 30 days.",
        "The job loads yesterday's partition.",
        "Always compare with last week.",
        "Never deploy rows from yesterday.",
        "Payroll runs on the last Friday of the month.",
        "Invoices go out last Friday of the month.",
        "A failed run is retried the next week.",
        "Run `date -d tomorrow` or report --since=yesterday from logs/today.",
        'Write dates in full, not "tomorrow".',
        "Deploys are on Tuesdays, and timesheets are due by Friday.",
        "Rapporten visar alltid förra veckan.",
        "每次都跑昨天的数据",
        "线上周期是三十天，版本周报另发",
        "说明天气接口的用法",
    ],
)
def test_habits_names_and_code_are_left_alone(said):
    assert resolve(said, WEDNESDAY) == said


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.dates(date(2000, 1, 1), date(2100, 1, 1)))
def test_next_tuesday_is_the_same_tuesday_in_each_language(today):
    day = date.fromisoformat(resolve("next Tuesday", today)[-10:])
    assert day.weekday() == 1
    assert (day - today).days + today.weekday() == 8
    assert resolve("nästa tisdag", today) == f"tisdag {day}"
    assert resolve("下周二", today) == f"{day.year}年{day.month}月{day.day}日"
