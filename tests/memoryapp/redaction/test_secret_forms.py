"""Redaction by a value's shape and its surroundings, on the model-written lines in `secrets`."""

import random
import string
from pathlib import Path

import pytest
from mnemonic import Mnemonic

from memoryapp.core.transcripts import Role, Turn
from memoryapp.redaction import looks_secret, redact, redact_session
from memoryapp.redaction.spans import MARKER
from tests.memoryapp.erasure.support import everything
from tests.memoryapp.redaction.together import redact_all
from tests.support.helpers import session

WORDS = ["Blue", "Tiger", "Maple", "River", "Falcon", "Copper", "Velvet", "Otter", "Quartz", "Pine"]
# Look-alikes that lose a word. It stands where a password could, and a leak costs more.
DAMAGED = {
    "The password is garbage.",
    "Het wachtwoord is verlopen.",
    "Use YubiKey5C to log in.",
    "Run Playwright1 to login.",
    "pwd: backend",
    "password: !vault",
    "Confirm password: mismatch",
    "The password in step 3 is field2.",
    "The login is flaky/slow2day.",
    "Set the cookie theme=solarized2 for the test.",
    "The GPIO pin is 1024 on that board.",
    "redis-cli -a warns about the command line.",
    "mysql is on 3306, run ss -plnt to see.",
}


def lines(name):
    text = (Path(__file__).parent / "secrets" / f"{name}.txt").read_text(encoding="utf-8")
    return [line.replace("⏎", "\n") for line in text.splitlines() if line and not line.startswith("# ")]


def jumble(seed=0, length=20, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def compound(seed=0):
    chance = random.Random(seed)
    return "".join(chance.sample(WORDS, 2)) + f"{chance.randrange(1000, 10_000)}!"


def phrase(seed=0, size=16):
    return Mnemonic("english").to_mnemonic(random.Random(seed).randbytes(size))


def conversation(*texts, first=Role.AGENT):
    """The redacted texts of turns that alternate between the agent and a person."""
    roles = [first, Role.HUMAN if first == Role.AGENT else Role.AGENT]
    clean = redact_session([Turn(roles[at % 2], text) for at, text in enumerate(texts)], []).texts
    return [MARKER.sub("§", clean[text]) for text in texts]


@pytest.mark.parametrize("make", [jumble, compound])
def test_no_part_of_a_credential_survives_in_any_form(make):
    leaks = []
    for seed, form in enumerate(lines("forms")):
        value = make(seed)
        result = redact(form.replace("§", value))
        assert redact(result) == result
        if any(value[at : at + 6] in result for at in range(len(value) - 5)):
            leaks.append(result)
    assert leaks == []


def test_look_alikes_survive():
    assert {line for line in lines("harmless") if redact(line) != line} == DAMAGED


@pytest.mark.parametrize(
    "key",
    [
        "zorp_live_" + jumble(1, 24),
        "vx-" + jumble(2, 40),
        "qq_sk_" + jumble(3, 32, "0123456789abcdef"),
        "lum_api_" + jumble(4, 30, string.ascii_lowercase + string.digits),
        "zq_" + jumble(10, 32, string.ascii_lowercase + string.digits),
        jumble(5, 8) + "." + jumble(6, 32),
        jumble(7, 20) + "_" + jumble(8, 9) + "-" + jumble(9, 12),
    ],
    ids=range(7),
)
def test_an_unknown_vendors_key_needs_no_label(key):
    assert redact(f"They sent {key}, so try it.") == "They sent [REDACTED:secret], so try it."
    assert looks_secret(f"We always use {key} for Zorp calls.")


@pytest.mark.parametrize("value", ["velvet" + "otter42", jumble(0, 32, "0123456789abcdef")], ids=["word", "hex"])
@pytest.mark.parametrize(
    "form",
    [
        "smbclient -U bob%§ //h/s",
        "sqlplus scott/§@orcl",
        "keytool -storepass § -list",
        "use § to log in as admin",
        "kilnctl --user bob -P § fire",
        "conn = connect('db', 'root', '§')",
        "| user | password |\n|---|---|\n| bob | § |",
    ],
)
def test_a_plain_value_goes_where_a_password_stands(form, value):
    assert MARKER.sub("§", redact(form.replace("§", value))) == form
    for harmless in ["git checkout §", "uses: acme/§@v4", "mkdir -p §", "The login test failed in commit §.", "call_§"]:
        assert value in redact(harmless.replace("§", value))


@pytest.mark.parametrize("form", ["The Zorp key is §.", "ZORP_KEY=§", "my key for Zorp: §"])
def test_a_key_made_of_a_digests_digits_needs_a_label(form):
    key = jumble(0, 32, "0123456789abcdef")
    assert MARKER.sub("§", redact(form.replace("§", key))) == form
    assert key in redact(f"The cache key is {key}, and the file's MD5 is {key}.")


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("My passphrase is §.", "correct horse " + "battery staple"),
        ("The app password for mail is §", " ".join(jumble(seed, 4, "bdfgkqxz") for seed in range(4))),
        ("The password for the router is §.", "X7K2-" + "9QPL-M3ZD"),
        ("CI_TOKEN=§", "local-" + "run-4821"),
        ("docker login registry.example -u bob \\\n  -p §", "sword" + "fish"),
        ("the wifi pass is §", "hunter" + "22"),
        ("Here:\n§\nand that is all", "\n".join(["MIIEvQ" + "IBADAN" + jumble(0, 52), jumble(1, 64), jumble(2, 64)])),
    ],
    ids=range(7),
)
def test_plainer_values_go_where_the_text_names_them(form, value):
    assert MARKER.sub("§", redact(form.replace("§", value))) == form


@pytest.mark.parametrize("form", ["§", "I wrote down §.", "My recovery phrase is § and it is on paper.", 'M="§"'])
@pytest.mark.parametrize("size", [16, 32])
def test_a_standard_recovery_phrase_needs_no_label(form, size):
    for seed in range(10):
        assert MARKER.sub("§", redact(form.replace("§", phrase(seed, size)))) == form


@pytest.mark.parametrize("item", ["{}. {}\n", "{}) {}\t", "{}: {}, ", "| {} | {} |\r\n", "- {1}\n", '"{1}", '])
def test_a_standard_recovery_phrase_may_be_a_list(item):
    listed = "".join(item.format(*numbered) for numbered in enumerate(phrase().split(), 1))
    assert not any(map(str.isalpha, redact(listed).replace("[REDACTED:recovery-phrase]", "")))


def test_a_recovery_phrase_goes_whatever_the_turns_around_it_say():
    assert conversation("all ready", phrase().capitalize(), phrase(1), "good") == ["all ready", "§", "§", "good"]


def test_repeated_words_are_no_recovery_phrase():
    for text in ["long " * 101, "Seed phrase: " + "word test " * 6]:
        assert redact(text) == text


@pytest.mark.parametrize("gap", [" ", ", ", "\n", "\n7. "])
def test_a_labelled_recovery_phrase_may_have_any_words(gap):
    words = gap.join(word.lower() + ending for word in WORDS[:6] for ending in ("s", "y"))
    assert redact(f"Seed phrase:\n{words}\nThat is all.") == "Seed phrase:\n[REDACTED:recovery-phrase]\nThat is all."


@pytest.mark.parametrize(
    "question",
    [
        "What's the password?",
        "I can connect now. What is the password for the staging database?",
        "Please paste your API key below.",
        "Which passphrase should I use?",
        "I need the **sudo password** to go on.",
        "Password:",
        "And the PIN?",
        "Wie lautet das Passwort?",
        "密码是什么？",
    ],
)
def test_a_bare_answer_goes(question):
    for value in ["sword" + "fish", "hunter" + "22", jumble(0, 6, string.digits), jumble(), compound()]:
        for form in ["§", "`§`", "It's §."]:
            assert conversation(question, form.replace("§", value)) == [question, form]
    assert conversation(question, "I think hunter" + "22 still works")[1] == "I think § still works"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What's the password?", "no"),
        ("What's the password?", "Why?"),
        ("What's the password?", "It is in the vault, ask Tomas."),
        ("What's the password?", "See PROJ-1234 for that"),
        ("What's the password policy?", "NIST800"),
        ("Which ticket covers the password?", "PROJ-1234"),
        ("Where is the password?", "Bitwarden"),
        ("Should I rotate the password on web01 or web02?", "web02"),
        ("I changed the password. Which database is next?", "postgres"),
        ("What is the document's id?", jumble()),
    ],
)
def test_other_answers_stay(question, answer):
    assert conversation(question, answer) == [question, answer]


def test_a_turn_that_is_only_a_key_goes_but_such_an_id_stays():
    assert conversation("Go ahead.", jumble()) == ["Go ahead.", "§"]
    assert redact(jumble()) == jumble()


def test_a_later_turn_can_point_back():
    said = conversation("marmot" + "7grove", "What is that?", "Oops, that was my password.", first=Role.HUMAN)
    assert said[0] == "§"


def test_an_answer_and_its_echo_are_not_stored(store, hand_in):
    value = "hunter" + "22"
    transcript = session("Connect to the database.", value, "Thanks.")
    transcript["messages"][1]["content"] = "What's the password?"
    transcript["messages"][3]["content"] = f"Connected with {value}."
    hand_in(transcript)
    assert value not in everything(store)


@pytest.mark.parametrize("name", ["PROJ-1234", "ISO27001", "db-prod-02"])
def test_damage_to_a_name_does_not_spread(name):
    assert redact_all([f"PASSWORD={name}", f"We closed {name} today."]) == [
        "PASSWORD=[REDACTED:password]",
        f"We closed {name} today.",
    ]


def test_what_redaction_lets_pass_can_still_look_secret():
    labelled = f"The build id is {jumble()}."
    assert (redact(labelled), looks_secret(labelled)) == (labelled, True)
    for text in ["The password is [REDACTED:password].", f"See https://docs.example/d/{jumble()}/edit", "PROJ-1234"]:
        assert not looks_secret(text)
