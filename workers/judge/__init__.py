"""The built-in judge. `judge.judge` meets `claims.judge_contract`; the organizer also uses `wording` and `lexicon`."""
