from reviewapp.trials.tasks import tasks_from_cases


def test_a_judge_is_told_every_branch_of_a_pattern(store, cli):
    assert cli("case", "How do I go back?", "--expect", "undo|revert", "--forbid", "reset").status == 0
    [task] = tasks_from_cases(store, judged=True)
    assert (task.reference, task.rubric) == ("undo or revert", "An answer that states this is wrong: reset")
