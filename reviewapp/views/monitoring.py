from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from memoryapp.core.errors import NotFound
from memoryapp.models import Store
from reviewapp.monitoring.health import health
from reviewapp.monitoring.metrics import FromRows


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    Store.objects.exists()
    return HttpResponse("ok\n", content_type="text/plain")


@login_not_required
@require_safe
def nights(request: HttpRequest) -> HttpResponse:
    """Tells an alert whether nights run. /healthz does not, since a failed night is no reason to stop serving."""
    try:
        state = health()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse(
        {"status": "ok" if state.is_good else "behind", **vars(state)}, status=200 if state.is_good else 503
    )


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.CONFIG.metrics_token
    if not token:
        raise NotFound("Metrics are off. The setting metrics_token switches them on.")
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        return HttpResponse(
            "Send metrics_token as a bearer token.\n", "text/plain", 401, headers={"WWW-Authenticate": "Bearer"}
        )
    return HttpResponse(generate_latest(FromRows()), CONTENT_TYPE_LATEST)
