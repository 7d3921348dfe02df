import secrets

import pytest

from memoryapp.core.patterns import BadPattern
from memoryapp.redaction import optional, redact

PERSONAL = [
    ("Write to ines.berg+news@mail.example.org.", "email"),
    ("<åsa@exempel.se>", "email"),
    ("发给li@example.cn吧", "email"),
    ("Ring +46 70 174 06 05 today", "phone"),
    ("Call (202) 555-0143 or leave it", "phone"),
    ("It is 202-555-0143.", "phone"),
    ("Nummer: 070-174 06 05", "phone"),
    ("phone: 2025550143", "phone"),
    ("电话是13800138000。", "phone"),
    ("Card 4111 1111 1111 1111, exp 01/30", "card"),
    ("378282246310005", "card"),
]
ORDINARY = [
    "git clone git@example.org:shop/api.git && npm i left-pad@1.3.0 @types/node",
    "logo@2x.png",
    "2026-03-01 09:00:00 +0100, took 1772355600123 ns",
    "10.100.200.1234 and version 1.20.555.0143",
    "order 4111111111111112, commit 4f2a9c1, id 123e4567-e89b-12d3-a456-426614174000",
    "@@ -1,4 +1,6 @@ and +1234567.25",
]


@pytest.mark.parametrize(("text", "kind"), PERSONAL)
def test_personal_data_is_redacted_only_when_asked(configure, text, kind):
    assert redact(text) == text
    configure(redact_personal=(kind,))
    result = redact(text)
    assert (result.count("[REDACTED:"), f"[REDACTED:{kind}]" in result) == (1, True)
    assert "@" not in result
    assert sum(map(str.isdigit, result)) <= 4


@pytest.mark.parametrize("text", ORDINARY)
def test_what_only_looks_personal_stays(configure, text):
    configure(redact_personal=("email", "phone", "card"))
    assert redact(text) == text


def test_an_operators_patterns(configure):
    configure(redact_patterns=(r"EMP-\d{5}", r"badge (?P<secret>\d+)", "[A-Z]{8}", "x*"))
    assert redact("EMP-12345 has badge 77.") == "[REDACTED:custom] has badge [REDACTED:custom]."


def test_a_slow_pattern_refuses_the_text_and_is_not_quoted(configure, monkeypatch):
    monkeypatch.setattr(optional, "SECONDS", 0.05)
    configure(redact_patterns=("EMP", "(a|aa)+$"))
    with pytest.raises(BadPattern, match=r"^Pattern 2 of redact_patterns takes too long"):
        redact("a" * 200 + "!")


def test_dreamdesks_own_tokens():
    assert redact(f"Use ddsk_{secrets.token_urlsafe(32)} now") == "Use [REDACTED:dreamdesk] now"
