"""`kill -9` at random steps of the work, on real processes. Each phase must end as it does undisturbed."""

import argparse
import shutil
import signal
import sys
import tempfile
from collections import Counter
from itertools import cycle
from pathlib import Path
from random import Random

MOST_IN_A_PHASE = {"command": 4, "web": 2, "worker": 2, "beat": 1}  # a job is given up when it has killed three workers


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its servers are stopped too

    # Here, since each process that is forked loads this module again.
    import tests.settings  # noqa: F401 - it clears this machine's own settings
    from tests.support.servers import PostgreSQL, Redis
    from tests.system.faults.runs import Stage
    from tests.system.faults.story import PHASES, Commands, Services

    chance, folder = Random(args.seed), Path(tempfile.mkdtemp(prefix="dreamdesk-kills-"))
    landed, missed, failures = Counter[tuple[str, str]](), 0, 0
    with PostgreSQL() as postgresql, Redis() as redis:
        laptop, company = Stage(folder / "sqlite"), Stage(folder / "postgresql", postgresql.url, redis.url)
        turns = [(laptop, "command"), (company, "worker"), (company, "web"), (company, "command"), (company, "beat")]
        for stage, victim in cycle(turns):
            if landed.total() >= args.kills:
                break
            name = f"{victim} on {stage.folder.name}"
            with stage.run(Commands if victim == "command" else Services) as run:
                for phase in PHASES:
                    times = min(MOST_IN_A_PHASE[victim], args.kills - landed.total())
                    try:
                        run.kill(victim, phase, chance, times, share=1)
                    except AssertionError as error:
                        failures += 1
                        print(f"FAILED: {name}, {phase}, in {run.site.folder}: {error}", flush=True)
                        break
                    finally:
                        landed[name, phase] += len(run.struck)
                        missed += times - len(run.struck)
            print(f"{landed.total()} kills, {failures} failures", file=sys.stderr, flush=True)

    print(f"{'':<24}", *(f"{phase:>9}" for phase in PHASES))
    for name in dict.fromkeys(name for name, _ in landed):
        print(f"{name:<24}", *(f"{landed[name, phase]:>9}" for phase in PHASES))
    print(f"{landed.total()} kills in the middle of the work, and {failures} failures.")
    print(f"{missed} more were not made, since the work ended before their step.")
    if not failures:
        shutil.rmtree(folder)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
