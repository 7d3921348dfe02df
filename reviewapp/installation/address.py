"""Where the console is served: its socket, and its last address for the links that commands print."""

import socket
from pathlib import Path

from django.conf import settings

from memoryapp.core.errors import DreamdeskError
from reviewapp.installation.config import DEFAULT_PORT

HOST = "127.0.0.1"


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise DreamdeskError(f"Port {port} cannot be used on {host}: {cause}. Choose another with --port.") from None


def remember_port(port: int) -> None:
    _file().write_text(str(port))


def console_address() -> str:
    if settings.CONFIG.base_url:
        return str(settings.CONFIG.base_url.rstrip("/"))
    return f"http://{HOST}:{_file().read_text() if _file().is_file() else DEFAULT_PORT}"


def _file() -> Path:
    return Path(settings.HOME, "port")
