from redis import Redis

from tests.system.faults.story import ERASED

SEND = "from workers.celery import run_job; run_job.apply_async(({!r},), queue={!r})"


def test_an_erasures_scan_searches_both_queues_in_redis(stage, redis):
    """Messages should hold only ids, so these stand for a bug."""
    with stage.site(broker=redis.url) as site, Redis.from_url(redis.url) as client:
        client.flushall()
        for queue in ("dreamdesk", "dreamdesk-git"):
            assert site.run("shell", "-c", SEND.format(f"Ask {ERASED[0]}.", queue)).status == 0
        erasing = ("erase", "--text", ERASED[0], "--yes")
        assert site.run(*erasing).status == 1
        [receipt] = site.json("receipts")
        assert (receipt["verified"], list(receipt["remaining"].values())) == (False, [2])
        client.flushall()
        assert site.json(*erasing)["remaining"] == {}
