"""For proxies and monitors: whether this server can reach its database."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from evalplatform.models import User


@login_not_required
@never_cache
def check(request: HttpRequest) -> JsonResponse:
    """Check the database alone, since rating goes on without the broker and the workers."""
    try:
        User.objects.exists()
    except Error:
        return JsonResponse({"status": "the database cannot be reached"}, status=503)
    return JsonResponse({"status": "ok"})
