"""Stands in for the built-in judge, so that a test of the organizer or the desk says which verdicts it needs."""

from workers.claims.judge_contract import Judgement, Ruling, Verdict


def script_judge(monkeypatch, *pairs):
    """Gives each (text, verdict, other text) on that pair, whichever is the claim. All else is unrelated."""
    verdicts = {frozenset((one, other)): Verdict(verdict) for one, verdict, other in pairs}

    def judge(docket, *_, **__):
        texts = [statement.text for statement in docket.statements]

        def ruling(case):
            asked = {other: frozenset((texts[case.claim], texts[other])) for other in case.candidates}
            return Ruling(case.claim, {other: verdicts[pair] for other, pair in asked.items() if pair in verdicts})

        return Judgement([ruling(case) for case in docket.cases])

    monkeypatch.setattr("workers.organizer.judging.builtin.judge", judge)
