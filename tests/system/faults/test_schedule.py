from datetime import datetime

from tests.system.faults.story import memory, owe_a_night, rest


def test_two_beats_two_workers_and_a_command_make_one_night_and_one_dream(deployment):
    def night(*services, meanwhile=lambda site: None):
        with deployment.site() as site:
            site.serve(*services)
            site.ticked()
            owe_a_night(site)
            meanwhile(site)
            rest(site)
            assert site.json("verify") == {"findings": []}
            return memory(site)

    def dream_too(site):
        site.until(lambda: site.sql("SELECT 1 FROM reviewapp_night"))
        site.json("dream")

    alone = night("worker", "beat")
    assert (alone["nights"], len(alone["dreams"])) == ([("dreamed", "[]")], 2)
    assert night("worker", "worker", "beat", "beat", meanwhile=dream_too) == alone


def test_summer_time_neither_skips_nor_doubles_a_night(deployment, tmp_path):
    """In Stockholm, 02:30 does not come on 30 March 2042, and comes twice on 26 October."""
    clock = tmp_path / "clock"

    def nights_at(moment):
        (tmp_path / "next").write_text(str(datetime.fromisoformat(f"2042-{moment}").timestamp()))
        (tmp_path / "next").replace(clock)
        site.ticked()
        site.until(lambda: not site.sql("SELECT 1 FROM memoryapp_job WHERE task = 'night' AND state != 'done'"))
        return len(site.sql("SELECT 1 FROM reviewapp_night"))

    with deployment.site(lease_seconds=45) as site:
        clock.write_text(str(datetime.fromisoformat("2042-03-30T01:59+01:00").timestamp()))
        site.env |= {"TEST_CLOCK": str(clock), "TZ": "Europe/Stockholm"}
        site.json("schedule", "--at", "02:30", "--zone", "Europe/Stockholm")
        site.serve("worker", "beat")
        spring = ["03-30T03:01+02:00", "03-30T03:31+02:00", "03-31T02:31+02:00"]
        assert [nights_at(moment) for moment in spring] == [0, 1, 2]
        autumn = ["10-25T12:00+02:00", "10-26T02:31+02:00", "10-26T02:31+01:00", "10-27T02:31+01:00"]
        assert [nights_at(moment) for moment in autumn] == [3, 4, 4, 5]
        assert site.json("verify") == {"findings": []}
