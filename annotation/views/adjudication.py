"""The adjudication queue. It is as blind as the rating pages, and names no rater."""

from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.studies import adjudication
from annotation.views.rater_pages import page
from annotation.views.studies import find_study
from evalplatform.core.errors import UserError
from evalplatform.web.pages import Request


@never_cache
def queue(request: Request, pk: int) -> HttpResponse:
    study, url, status = find_study(request, pk), reverse("disputes", args=[pk]), 200
    context: dict[str, object] = {"rubric": study.rubric, "back": study.get_absolute_url()}
    context["is_simulated"] = study.is_simulated
    context["is_overtaken"] = "overtaken" in request.GET
    if request.method == "POST":
        try:
            dispute = adjudication.dispute_on(study, request.POST.get("task", ""))
            screen = adjudication.dispute_screen(study, dispute)
            answers = screen.read(dict(request.POST.lists()))
            if not screen.missing():
                adjudication.rule(study, dispute, answers, request.user)
                return redirect(f"{url}?after={dispute.key}")
        except UserError:  # somebody else was quicker, or a rater has changed their answer
            return redirect(f"{url}?overtaken")
        status = 422
    else:
        after = adjudication.task_of(study, request.GET.get("after", ""))
        found = next(adjudication.disputes(study, task__gt=after.pk if after else 0), None)
        if found is None:
            left = after and next(adjudication.disputes(study), None)
            return page("no_disputes", context | {"left": bool(left)})
        dispute, screen = found, adjudication.dispute_screen(study, found)
    shown = {"screen": screen, "key": dispute.key, "action": url}
    return page("dispute", context | shown | {"csrf_token": get_token(request)}, status)
