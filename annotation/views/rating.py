"""What raters see. These templates get a rubric and a screen, never a study or a task."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from annotation import assignment, quality, raters
from annotation.access import rater_for, study_for
from annotation.blinding import Screen, build_screen, tidy_typing
from annotation.models import Rater, Study, Task
from evalplatform.errors import UserError

View = Callable[..., HttpResponse]


def public(view: View) -> View:
    # No cookie is involved, so another site cannot forge a request: it lacks the link.
    return login_not_required(csrf_exempt(never_cache(view)))


def by_link(view: View) -> View:
    @public
    @wraps(view)
    def checked(request: HttpRequest, token: str, **arguments: Any) -> HttpResponse:
        rater = rater_for(token)
        if rater is None:
            return render(request, "rating/bad_link.html", status=404)
        return view(request, rater, token, **arguments)

    return checked


@public
def shared(request: HttpRequest, token: str) -> HttpResponse:
    study = study_for(token)
    if study is None:
        return render(request, "rating/bad_link.html", status=404)
    participant = request.POST.get("participant", request.GET.get("PROLIFIC_PID", ""))
    context = {"rubric": study.rubric, "participant": "" if "{" in participant else participant}
    if request.method == "POST":
        try:
            return redirect(raters.join(study, token, participant))
        except UserError as error:
            context["problem"] = str(error)
    return render(request, "rating/shared.html", context)


@by_link
def join(request: HttpRequest, rater: Rater, token: str) -> HttpResponse:
    """Takes no task, since mail and chat programs open links to preview them."""
    if request.method == "POST" or rater.standing:
        if request.POST.get("consent"):
            raters.consent(rater)
        return redirect("next", token)
    consent = rater.study.design.consent if assignment.needs_consent(rater) else ""
    return _page(request, rater, token, "join", consent=consent)


@by_link
def next_screen(request: HttpRequest, rater: Rater, token: str) -> HttpResponse:
    if task := assignment.next_task(rater):
        return _screen_page(request, rater, token, task)
    if (
        assignment.needs_consent(rater)
        and rater.study.state == Study.State.OPEN
        and not rater.standing
    ):
        return redirect("join", token)
    # Whoever did real work gets the code, whatever was decided about that work.
    code = assignment.rated(rater).exists() and rater.study.design.completion_code
    return _page(request, rater, token, "end", unqualified=rater.is_unqualified, code=code)


@by_link
def screen(request: HttpRequest, rater: Rater, token: str, key: str) -> HttpResponse:
    task = get_object_or_404(rater.study.tasks, key=key)
    if assignment.needs_consent(rater):
        return redirect("join", token)
    if request.method != "POST":
        closed = rater.study.state == Study.State.CLOSED or rater.excluded_for
        if closed or not assignment.latest_response(rater, task):
            return redirect("next", token)
        return _screen_page(request, rater, token, task)
    shown, comment = _screen(rater, task), tidy_typing(request.POST.get("comment", ""))
    answers = shown.read(dict(request.POST.lists()))
    if "skip" in request.POST:
        if not comment:
            for _, field in shown.fields():
                field.is_missing = False
            return _screen_page(request, rater, token, task, shown, comment, needs_reason=True)
        assignment.skip(rater, task, comment)
    elif shown.missing():
        return _screen_page(request, rater, token, task, shown, comment)
    else:
        assignment.submit(rater, task, answers, shown.order, comment)
    is_practice = task.kind == Task.Kind.PRACTICE
    return redirect("screen", token, key) if is_practice else redirect("next", token)


def _screen(rater: Rater, task: Task) -> Screen:
    return build_screen(rater.study.rubric, task.input, task.texts, f"{task.key}:{rater.number}")


def _screen_page(
    request: HttpRequest,
    rater: Rater,
    token: str,
    task: Task,
    refused: Screen | None = None,
    comment: str = "",
    **context: Any,
) -> HttpResponse:
    shown, response = refused or _screen(rater, task), assignment.latest_response(rater, task)
    is_practice, name = task.kind == Task.Kind.PRACTICE, "screen"
    if response and not refused:
        shown.show(response.answers)
        comment = response.comment
        if is_practice:
            quality.explain(shown, task)
            name = "explanation"
    context |= {
        "screen": shown,
        "key": task.key,
        "action": reverse("screen", args=[token, task.key]),
        "comment": comment,
        "correcting": bool(response),
        "is_practice": is_practice,
    }
    return _page(request, rater, token, name, 422 if refused else 200, task, **context)


def _page(
    request: HttpRequest,
    rater: Rater,
    token: str,
    name: str,
    status: int = 200,
    task: Task | None = None,
    **context: Any,
) -> HttpResponse:
    earlier = assignment.rated(rater)
    if task and (own := earlier.filter(task=task).first()):
        earlier = earlier.filter(pk__lt=own.pk)
    context |= {
        "token": token,
        "rubric": rater.study.rubric,
        "state": rater.study.state,
        "rater_number": rater.number,
        "progress": assignment.progress(rater),
        "previous": not rater.standing and earlier.values_list("task__key", flat=True).last(),
    }
    return render(request, f"rating/{name}.html", context, status=status)
