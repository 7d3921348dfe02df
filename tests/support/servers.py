"""Real PostgreSQL and Redis servers on free loopback ports, for tests and benchmarks."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

ICU = ("--locale-provider=icu", "--icu-locale=en")  # it sorts text as most servers do, and unlike SQLite


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """It keeps its port and its folder when it is stopped and started again."""

    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port, self.folder, self.user = free_port(), Path(tempfile.mkdtemp(prefix="dreamdesk-server-")), None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        log = self.folder / "log"
        with log.open("w") as output:
            options = {"cwd": self.folder, "user": self.user, "stdout": output, "stderr": output}
            self.process = subprocess.Popen(self.command(), stdin=subprocess.DEVNULL, **options)
        while "ready to accept connections" not in log.read_text().lower():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.05)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]


class TlsRedis(Redis):
    """Its certificate is self-signed, and names only 127.0.0.1."""

    def __init__(self):
        super().__init__()
        self.certificate = self.folder / "certificate.pem"
        making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
        files = f"-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out {self.certificate.name}"
        subprocess.run([*making.split(), *files.split()], cwd=self.folder, check=True, capture_output=True)

    @property
    def url(self):
        return f"rediss://127.0.0.1:{self.port}/0"

    def command(self):
        tls = f"--tls-port {self.port} --tls-cert-file {self.certificate.name} --tls-key-file key.pem"
        return [*super().command(), "--port", "0", "--tls-auth-clients", "no", *tls.split()]


def postgres_program(name):
    """Debian keeps them off PATH."""
    return shutil.which(name) or str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=name))


class PostgreSQL(Server):
    stop_signal = signal.SIGINT  # it does not wait for its clients then

    def __init__(self, *, durable=False):
        super().__init__()
        self.durable = durable
        if os.geteuid() == 0:  # it refuses to run as root
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        command = [postgres_program("initdb"), "-D", "data", "-U", "dreamdesk", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run([*command, "--locale=C", *ICU], cwd=self.folder, user=self.user, check=True, capture_output=True)

    @property
    def url(self):
        return f"postgresql://dreamdesk@127.0.0.1:{self.port}/postgres"

    def command(self):
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", f"fsync={self.durable}"]
        if not self.durable:  # tests roll back, so vacuum would teach the planner that every table is empty
            settings += ["autovacuum=off", "statement_timeout=120s"]
        return [postgres_program("postgres"), "-D", "data", "-p", str(self.port), *(f"--{each}" for each in settings)]


def new_database(url, template="template1"):
    """The URL of a new one on the same server."""
    import psycopg

    name = f"desk_{secrets.token_hex(6)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return f"{url.rpartition('/')[0]}/{name}"
