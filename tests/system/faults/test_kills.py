from random import Random

import pytest

from tests.system.faults.story import PHASES, Commands, Services


def test_a_killed_command_is_run_again_and_waits_for_no_lease(stage):
    chance = Random(1)
    with stage.run(Commands, lease_seconds=3600) as run:
        for phase in PHASES:
            assert run.kill("command", phase, chance, times=3)


@pytest.mark.parametrize("victim", ["web", "worker", "beat"])
def test_a_killed_service_is_only_started_again(deployment, victim):
    chance = Random(victim)
    with deployment.run(Services) as run:
        for phase in PHASES:
            assert run.kill(victim, phase, chance)
