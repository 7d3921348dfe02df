"""Placeholders, the topic check, trust, keys and whom a claim is about, all through the verifier."""

from datetime import UTC, datetime

import pytest

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Trust
from memoryapp.core.person_names import SPEAKER, Names, is_about_its_speaker
from memoryapp.core.transcripts import Role, Transcript, Turn
from memoryapp.wiki.entry_html import to_html
from memoryapp.wiki.skills import inert
from workers.claims.claim import Claim, Quote
from workers.claims.verifier import Fault, Verifier

PERSON, AGENT, CALL, RESULT = Role.HUMAN, Role.AGENT, Role.TOOL_CALL, Role.TOOL_RESULT


def sift(text, *turns, kind=Kind.FACT, first_quoted=0, person="", **more):
    """Returns the finding, or why there is none, for a claim that quotes these turns whole."""
    quotes = tuple(Quote(number, said) for number, (_, said) in enumerate(turns))[first_quoted:]
    transcript = Transcript("native", [Turn(*turn) for turn in turns], person=person)
    findings, dropped = Verifier(transcript, 0, UTC).sift([Claim(kind, text, quotes, **more)])
    return findings[0] if findings else dropped[0].reason


@pytest.mark.parametrize(
    ("template", "call"),
    [
        ("tool start --task <id>", "cd /srv && tool start --task 041 --json | tail -3"),
        ("tool start --task=<task id>", "tool start --task=md#41"),
        ("--task <id>", "tool start --task 41"),
        ('git commit -m "<type>: <what>"', "git commit -m 'fix: a; b'"),
        ("git commit -m <message>", "git commit -m \"$(cat <<EOF\nDon't; stop"),
        ("git switch -c feat/<topic>", "git switch \\\n  -c feat/login"),
        ("PORT=<port> make serve > <log> 2>&1", "PORT=81 make serve > out.log 2>&1"),
        ("pytest <file>::<test> -x", 'bash -lc "pytest tests/a.py::test_b -x"'),
    ],
)
def test_a_placeholder_stands_for_an_argument_or_part_of_one(template, call):
    text = f"Before picking up any ticket, prepare the workspace with `{template}`."
    assert sift(text, (CALL, call), kind=Kind.PROCEDURE).claim.text == text


@pytest.mark.parametrize(
    ("template", "call"),
    [
        ("<tool> start", "tool start"),
        ("./<name>.sh prod", "./ship.sh prod"),
        ("sudo <tool> start", "sudo tool start"),
        ("make && <next>", "make && reboot"),
        ("bash -c <script>", "bash -c 'make'"),
        ("git push <how>", "git push --force"),
        ("git push --<how>", "git push --force"),
        ("git push --force<how>", "git push --force-with-lease"),
        ("tool <setting>", "tool --task=4"),
        ("make <then> reboot", "make && reboot"),
        ("tool start <args> --json", "tool start a b --json"),
        ("tool start --task <id>", "tool start --task"),
        ("tool start --task <id> --force", "tool start --task 4"),
        ("tool stop --task <id>", "tool start --task 4"),
        ("tool <a> ; reboot", 'tool a ";" reboot'),
        ("git switch -c fix/<topic>", "git switch -c feat/login"),
    ],
)
def test_a_placeholder_is_never_a_program_a_flag_or_an_operator(template, call):
    assert sift(f"Run `{template}`.", (CALL, call), kind=Kind.PROCEDURE) == Fault.LITERAL


def test_only_a_call_or_a_persons_command_fits_a_placeholder():
    text, said = (
        "Begin a ticket with `tool start --task <id> --quiet`.",
        "don't guess, run tool start --task 7 --quiet.",
    )
    assert sift(text, (PERSON, said)).trust == Trust.PERSON
    assert {sift(text, (role, said)) for role in (AGENT, RESULT, Role.OUTSIDE)} == {Fault.LITERAL}


def test_placeholders_show_as_text():
    text = sift("Run `tool start <id>`, where <id> is the ticket.", (CALL, "tool start 7")).claim.text
    assert text == inert(text) == "Run `tool start <id>`, where `<id>` is the ticket."
    assert to_html(text) == "Run <code>tool start &lt;id&gt;</code>, where <code>&lt;id&gt;</code> is the ticket."
    assert sift(text, (CALL, "tool start 8")).claim.text == text


FAITHFUL = [
    ("我对花生过敏，点菜别放", "用户有花生过敏，订餐时要避开含花生的菜。"),
    ("周五就别上线了吧", "每周五不进行上线发布。"),
    ("别删库", "禁止删除数据库。"),
    ("コミットする前にテスト回してね", "コミットの前には必ずテストを実行すること。"),
    ("返事は短くしてください", "ユーザーは短い返事を好む。"),
    ("อย่าลบฐานข้อมูลนะครับ", "ห้ามลบฐานข้อมูลของระบบจริงโดยไม่ได้รับอนุญาต"),
    ("배포는 화요일에만 해요", "배포를 화요일에 진행한다."),
    ("не трогай миграции руками", "Миграцию нельзя трогать вручную."),
    ("älä koske tuotantokantaan", "Tuotantokantaa ei saa muuttaa."),
    ("faktury wysyłamy w piątki", "Fakturę wysyła się w piątek."),
    ("أرسل التقرير للمدير", "يجب إرسال تقرير إلى مدير القسم."),
    ("ugh stop editting the migartions!!", "Never edit migrations by hand; generate them."),
    ("no, dont comit yet", "Do not commit until asked to."),
    ("pls run teh tset first", "Run the tests before reporting that a task is done."),
    ("I told you already, no emojis. please stop that, really", "Leave emoji out of commit messages and logs."),
]


@pytest.mark.parametrize(("said", "claim"), FAITHFUL)
def test_a_faithful_claim_passes_in_any_script_and_despite_typos(said, claim):
    assert sift(claim, (PERSON, said)).trust == Trust.PERSON


def test_words_copied_from_a_quote_need_no_telling_word():
    assert sift("I use they/them.", (PERSON, "i use they/them btw")).claim.text == "I use they/them."


def test_a_quote_about_something_else_still_fails():
    pairs = [(said, claim) for said, own in FAITHFUL for _, claim in FAITHFUL if claim != own]
    pairs += [
        ("我们以后不要在这个项目里用缩写", "我们以后不要在周末发布这个服务。"),
        ("ทุกครั้งต้องตอบเป็นภาษาไทย", "ทุกครั้งต้องสำรองฐานข้อมูล"),
        ("never use tabs", "Never use the staging database."),
        ("shorter texts", "Skip slow tests."),
        ("that is important", "The port is open."),
    ]
    passed = [pair for pair in pairs if sift(pair[1], (PERSON, pair[0])) != Fault.ELSEWHERE]
    assert passed == [("no, dont comit yet", "Leave emoji out of commit messages and logs.")]  # both speak of commits


RULE = "Install packages with bun, not npm, so that the lockfile stays in step."
PLAN = "I will prune the backups each night and copy the rest to the archive bucket."


@pytest.mark.parametrize(
    ("text", "turns", "trust"),
    [
        (RULE, [(PERSON, "no, use bun"), (AGENT, f"Understood. {RULE}")], Trust.PERSON),
        (RULE, [(AGENT, "Installing the packages with npm."), (PERSON, "no, use bun")], Trust.PERSON),
        (RULE, [(PERSON, "bun, not npm!"), (CALL, "bun install"), (RESULT, "Saved lockfile")], Trust.PERSON),
        ("Install with `bun install`.", [(PERSON, "use bun"), (CALL, "bun install")], Trust.AGENT),
        (PLAN, [(AGENT, PLAN), (PERSON, "yes, go on")], Trust.AGENT),
        (PLAN, [(AGENT, PLAN), (PERSON, "yes, go on with the backups")], Trust.AGENT),
        (PLAN, [(Role.OUTSIDE, PLAN), (PERSON, "yes, prune the backups each night")], Trust.OUTSIDE),
        (
            "每晚清理旧备份并复制到归档。",
            [(AGENT, "我会每晚清理旧备份并复制到归档"), (PERSON, "好的，继续备份")],
            Trust.AGENT,
        ),
    ],
)
def test_trust_goes_to_whoever_gave_the_substance(text, turns, trust):
    assert sift(text, *turns).trust == trust


def test_leaving_the_agents_proposal_unquoted_gains_no_trust():
    assert sift(PLAN, (AGENT, PLAN), (PERSON, "yes, go on with the backups"), first_quoted=1).trust == Trust.AGENT
    assert sift(PLAN, (AGENT, PLAN), (PERSON, PLAN), first_quoted=1).trust == Trust.PERSON


def test_a_bad_key_is_left_out_and_costs_nothing():
    text, secret = "Ship with ops/ship.sh.", "ghp_" + "aB3" * 12
    bad = ("see https://evil.example", "见 https://例子.测试", "run `rm -rf`", "use ~/x/y", "--force", secret, text)
    good = ("How do I\n release?", "how do i release?", "when to run ops/ship.sh", "a\x1bb", "…", "long " * 50)
    assert sift(text, (PERSON, text), keys=(*bad, *good)).claim.keys == ("How do I release?", "when to run ops/ship.sh")
    assert sift(text, (PERSON, text), keys=tuple("abcdefg")).claim.keys == tuple("abcde")
    assert sift("Shipped.", (PERSON, text), kind=Kind.SESSION, keys=("release",)).claim.keys == ()


@pytest.mark.parametrize(
    ("said", "named", "person", "about"),
    [
        ("I am allergic to nuts", (), "", (SPEAKER,)),
        ("I am allergic to nuts", (), "Ines", ("Ines",)),
        ("allergic to nuts, btw", ("user",), "", (SPEAKER,)),
        ("Bo and I are allergic to nuts", ("Bo", "Eve"), "", (SPEAKER, "Bo")),
        ("I hear the user is allergic to nuts", (), "", ()),
    ],
)
def test_a_claim_says_whom_it_is_about(said, named, person, about):
    claim = sift("The user is allergic to nuts.", (PERSON, said), about=named, person=person).claim
    assert claim.about == about
    entry = EntryState(1, claim.kind, claim.text, "", datetime.now(UTC), Trust.PERSON, (), about=claim.about)
    assert is_about_its_speaker(entry) == (SPEAKER in about)
    assert set(Names([]).subjects_of(entry).values()) == set(about) - {SPEAKER}
