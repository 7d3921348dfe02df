"""Every connection to a `rediss://` broker checks its certificate."""

import pytest

from memoryapp.core.errors import DreamdeskError
from reviewapp.installation.services import broker_url
from tests.support.helpers import program
from tests.support.servers import TlsRedis

# Each way in which Dreamdesk reaches Redis. It prints whether the server was accepted.
CONNECTIONS = """
from memoryapp.db import broker
from reviewapp.project import doctor
from workers.celery import app, run_job

def doctors():
    [(found, remedy)] = doctor.CHECKS["broker"]()
    assert not remedy, found

for connect in (
    lambda: app.connection_for_read().ensure_connection(max_retries=0),
    lambda: run_job.apply_async((0,), retry=False),
    broker.payloads,
    doctors,
):
    try:
        connect()
        print("accepted")
    except Exception as error:
        print("refused" if "CERTIFICATE_VERIFY_FAILED" in str(error) else repr(error))
"""


@pytest.fixture(scope="module")
def server():
    program("redis-server"), program("openssl")
    with TlsRedis() as server:
        yield server


@pytest.mark.parametrize(
    ("url", "outcome"),
    [
        ("{url}", "refused"),
        ("{url}?ssl_ca_certs={certificate}", "accepted"),
        ("rediss://localhost:{port}/0?ssl_ca_certs={certificate}", "refused"),
        ("{url}?ssl_cert_reqs=none", "accepted"),
    ],
    ids=["unknown signer", "trusted", "another name", "switched off"],
)
def test_a_certificate_is_checked_on_every_connection(desk, server, url, outcome):
    desk.env["DREAMDESK_REDIS_URL"] = url.format(url=server.url, port=server.port, certificate=server.certificate)
    assert desk.run("shell", "-v", 0, "-c", CONNECTIONS).stdout.splitlines() == [outcome] * 4


def test_each_server_of_a_list_is_checked_and_a_typing_error_switches_nothing_off():
    assert broker_url("rediss://a/0;rediss://b/0").count("ssl_cert_reqs=required") == 2
    with pytest.raises(DreamdeskError, match="ssl_cert_reqs"):
        broker_url("rediss://a/0?ssl_cert_reqs=Required")
