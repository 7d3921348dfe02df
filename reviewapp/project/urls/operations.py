from django.urls import URLPattern, path

from memoryapp.views import oidc
from reviewapp.views import monitoring

in_store: list[URLPattern] = []
at_top = [
    path("healthz", monitoring.healthz, name="healthz"),
    path("health", monitoring.nights, name="health"),
    path("metrics", monitoring.metrics, name="metrics"),
    path("oidc/", oidc.start, name="oidc"),
    path("oidc/callback/", oidc.callback, name="oidc-callback"),
]
