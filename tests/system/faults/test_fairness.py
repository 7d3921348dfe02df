import signal

from tests.support.helpers import RULE, session, write
from tests.system.faults.story import rest

BATCHES = (16, 32, 64, 128)
SMALL = ("north", "south")


def test_small_stores_do_not_wait_for_a_huge_one(deployment, tmp_path):
    for number in range(sum(BATCHES)):
        write(tmp_path / "huge" / f"{number}.json", session(f"Where is file {number} kept?", id=f"h{number}"))
    with deployment.site(lease_seconds=45) as site:
        site.json("ingest", tmp_path / "huge")
        for name in SMALL:
            site.json("ingest", write(tmp_path / "small.json", session(RULE)), "--store", name)
        site.serve("web", "worker", "beat")
        site.sign_in()
        worker, in_last_batch = site.service("worker"), sum(BATCHES[:-1]) + 8
        site.gate.plan("worker", [in_last_batch], lambda *_: worker.signal(signal.SIGSTOP), 'UPDATE "reviewapp_reading')
        site.post("dream/")
        site.until(lambda: site.gate.struck)
        for name in ("default", *SMALL):  # the first has its one dream already
            site.post("dream/", store=name)
        worker.signal(signal.SIGCONT)
        rest(site)
        dreams = "SELECT name, state FROM reviewapp_dream JOIN memoryapp_store s ON s.id = store_id"
        _, *small, huge = site.sql(f"{dreams} ORDER BY finished_at")  # after the prepared one
        assert (sorted(small), huge) == ([(name, "done") for name in SMALL], ("default", "done"))
        # A finished job's `due_at` is the end of its last lease, and so tells when it ran.
        jobs = "SELECT name FROM memoryapp_job JOIN memoryapp_store s ON s.id = store_id"
        order = site.sql(f"{jobs} WHERE task = 'analyze' OR (task = 'organize' AND name != 'default') ORDER BY due_at")
        assert set(order[-BATCHES[0] :]) == {("default",)}  # it still had sources to read when the others were done
