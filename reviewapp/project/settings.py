"""Django's and Celery's settings. Loading them writes nothing; `home.prepare` makes the data folder."""

import logging
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, urlsplit

from reviewapp.installation import services
from reviewapp.installation.config import data_home, load_config
from reviewapp.installation.model_settings import file_version

HOME = data_home()
CONFIG_VERSION = file_version(HOME)  # taken first, so that no later change of the file is missed
CONFIG = load_config(HOME)

# A wheel has templates and static inside this package; a checkout has them at the top.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]
# As an installed app, django-ninja would be loaded by every command, and it is slow to load.
_NINJA = Path(getattr(find_spec("ninja"), "origin", "")).parent

SECRET_KEY = CONFIG.secret_key or ((HOME / "secret.key").read_text() if (HOME / "secret.key").is_file() else "")
DEBUG = False
PROBES = ("/healthz", "/health", "/metrics")  # they go round the proxy
_PUBLIC = urlsplit(CONFIG.base_url)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", *filter(None, [_PUBLIC.hostname])]
CSRF_TRUSTED_ORIGINS = [f"{_PUBLIC.scheme}://{_PUBLIC.netloc}"] if CONFIG.base_url else []
if _PUBLIC.scheme == "https":  # a proxy ends TLS
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = _PUBLIC.netloc
    SECURE_REDIRECT_EXEMPT = [f"^{path[1:]}$" for path in PROBES]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
ROOT_URLCONF = "reviewapp.project.urls"
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",  # for its copy of htmx
    "memoryapp",
    "reviewapp",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "reviewapp.views.model_choice.following_config",
    "memoryapp.views.middleware.ConsoleMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates", _NINJA / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "reviewapp.views.navigation.navigation",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static", _NINJA / "static"]
WHITENOISE_USE_FINDERS = True

DATABASES = {"default": services.database(HOME, CONFIG.database_url)}

AUTH_USER_MODEL = "memoryapp.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "sign-in"
# Cookies ignore the port, so Django's own names would clash with other apps on this host.
SESSION_COOKIE_NAME = "dreamdesk_session"
CSRF_COOKIE_NAME = "dreamdesk_csrf"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

# An upload is not redacted yet, so it must stay in memory.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
FILE_UPLOAD_MAX_MEMORY_SIZE = 256 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # for bulk actions

# Only Dreamdesk's own loggers go below warnings: those of libraries tell of addresses and requests.
_LEVEL = CONFIG.log_level.upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "reviewapp.project.logs.Formatter", "as_json": CONFIG.log_format == "json"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": max("WARNING", _LEVEL, key=logging.getLevelName)},
    # A refused request's path may be a sign-in link.
    "loggers": {"django": {"level": "WARNING"}, "django.request": {"level": "ERROR"}}
    | {name: {"level": _LEVEL} for name in ("memoryapp", "reviewapp", "workers")},
}

BROKER_FILE = None if CONFIG.redis_url else HOME / "broker.sqlite3"
CELERY_BROKER_URL = services.broker_url(CONFIG.redis_url) or f"sqla+sqlite:///{quote(str(BROKER_FILE))}"
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
if not BROKER_FILE:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        # The rows say what is undone. And a worker never gets back the slot of a message that it failed to acknowledge.
        "ack_emulation": False,
        "max_retries": 0,  # for those who send: a page must not wait for Redis to return
        "socket_connect_timeout": 2,
        "socket_timeout": services.CONNECT_SECONDS,
    }
# A worker for the first needs no disk. One for the second shares the data folder with the console.
QUEUES = ANALYSIS_QUEUE, GIT_QUEUE = ("dreamdesk", "dreamdesk" if BROKER_FILE else "dreamdesk-git")
CELERY_TASK_QUEUES = {name: {"routing_key": name} for name in QUEUES}
CELERY_TASK_ROUTES = {"dreamdesk.tick": {"queue": GIT_QUEUE}}
CELERY_TASK_DEFAULT_QUEUE = ANALYSIS_QUEUE
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # it spares a warning, and touches no task of ours
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# With a limit, a worker on a polled broker idles for two seconds each time that it reaches it.
# On Redis there may be other workers, and none should sit on jobs that another could do.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0 if BROKER_FILE else 1
# What is due is in the database, so beat needs no file of its own that a crash could damage.
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {"tick": {"task": "dreamdesk.tick", "schedule": CONFIG.tick_seconds}}
