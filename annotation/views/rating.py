"""What raters see. These templates get a rubric and a screen, never a study or a task."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.csrf import csrf_exempt

from annotation.models import Rater, Study, Task
from annotation.rating import assignment, checks, joining, queries
from annotation.rating.blinding import Screen, build_screen
from annotation.rating.joining import rater_for, study_for
from annotation.rubrics.answers import tidy_typing
from annotation.views.rater_pages import page
from evalplatform.core.errors import UserError, describe
from evalplatform.core.limits import MAX_TYPED

View = Callable[..., HttpResponse]
logger = logging.getLogger(__name__)


def public(view: View) -> View:
    # No cookie is involved, so another site cannot forge a request: it lacks the link.
    @login_not_required
    @csrf_exempt
    @wraps(view)
    def answered(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            response = view(request, **arguments)
        except (OperationalError, InterfaceError) as error:
            logger.error("A rater could not be served: %s", describe(error))
            sent = [(name, value) for name, values in request.POST.lists() for value in values]
            response = page("unavailable", {"sent": sent}, 503)
        # The address is the rater's secret.
        response["Cache-Control"], response["Referrer-Policy"] = "no-store", "no-referrer"
        return response

    return answered


def by_link(view: View) -> View:
    @public
    @wraps(view)
    def checked(request: HttpRequest, token: str, **arguments: Any) -> HttpResponse:
        rater = rater_for(token)
        if rater is None:
            return page("bad_link", {}, 404)
        return view(request, rater, f"/r/{token}/", **arguments)

    return checked


@public
def shared(request: HttpRequest, token: str) -> HttpResponse:
    study = study_for(token)
    if study is None:
        return page("bad_link", {}, 404)
    participant = request.POST.get("participant", request.GET.get("PROLIFIC_PID", ""))
    context = {"rubric": study.rubric, "participant": "" if "{" in participant else participant}
    if request.method == "POST":
        try:
            return HttpResponseRedirect(joining.join(study, token, participant))
        except UserError as error:
            context["problem"] = str(error)
    return page("shared", context)


@by_link
def join(request: HttpRequest, rater: Rater, link: str) -> HttpResponse:
    """Takes no task, since mail and chat programs open links to preview them."""
    if request.method == "POST" or rater.barred_as:
        if request.POST.get("consent"):
            joining.consent(rater)
        return HttpResponseRedirect(f"{link}next/")
    consent = rater.study.design.consent if assignment.needs_consent(rater) else ""
    return _page(rater, link, "join", consent=consent)


@by_link
def next_screen(request: HttpRequest, rater: Rater, link: str) -> HttpResponse:
    corrected = "corrected" in request.GET
    if task := assignment.next_task(rater):
        return _screen_page(rater, link, task, corrected=corrected)
    if (
        assignment.needs_consent(rater)
        and rater.study.state == Study.State.OPEN
        and not rater.barred_as
    ):
        return HttpResponseRedirect(link)
    context = {
        "corrected": corrected,
        "unqualified": rater.is_unqualified,
        "code": rater.study.design.completion_code,
        "late": rater.study.current_responses(late=True).filter(rater=rater).count(),
    }
    return _page(rater, link, "end", 200, **context)


@by_link
def screen(request: HttpRequest, rater: Rater, link: str, key: str) -> HttpResponse:
    if not (task := queries.task_with(rater, key)):
        return page("bad_link", {}, 404)
    if assignment.needs_consent(rater):
        return HttpResponseRedirect(link)
    if request.method != "POST":
        closed = rater.study.state == Study.State.CLOSED or rater.excluded_for
        if closed or not assignment.latest_response(rater, task):
            return HttpResponseRedirect(f"{link}next/")
        return _screen_page(rater, link, task)
    form = dict(request.POST.lists())
    if any(len(tidy_typing(each)) > MAX_TYPED for sent in form.values() for each in sent):
        problem = f"Not saved: a text is longer than {MAX_TYPED:,} characters."
        return HttpResponse(problem, "text/plain", 413)
    shown, comment = _screen(rater, task), tidy_typing(request.POST.get("comment", ""))
    answers = shown.read(form)
    if "skip" in request.POST:
        would_lose = shown.is_complete() and request.POST["skip"] != "confirmed"
        if would_lose or not comment:
            for _, field in shown.fields():
                field.is_missing = False
            doubt = "skips_answers" if would_lose else "needs_reason"
            return _screen_page(rater, link, task, shown, comment, doubt=doubt)
        assignment.skip(rater, task, comment)
    elif shown.missing():
        return _screen_page(rater, link, task, shown, comment)
    elif shown.unasked_work() and "warn_of_unasked" in request.POST:
        # Only without JavaScript, where a question that is not asked looks like any other.
        return _screen_page(rater, link, task, shown, comment, doubt="unasked_work")
    elif assignment.submit(rater, task, answers, shown.order, comment).revision > 1:
        return HttpResponseRedirect(f"{link}next/?corrected")
    return HttpResponseRedirect(f"{link}{key if task.kind == Task.Kind.PRACTICE else 'next'}/")


def _screen(rater: Rater, task: Task) -> Screen:
    return build_screen(rater.study.rubric, task.input, task.texts, f"{task.key}:{rater.number}")


def _screen_page(
    rater: Rater,
    link: str,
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
            checks.explain(shown, task)
            name = "explanation"
    context |= {
        "screen": shown,
        "key": task.key,
        "action": f"{link}{task.key}/",
        "comment": comment,
        "correcting": bool(response),
        "is_refused": bool(refused),
        "is_practice": is_practice,
    }
    if response:
        context["previous"] = assignment.key_before(rater, task)
    return _page(rater, link, name, 422 if refused else 200, **context)


def _page(rater: Rater, link: str, name: str, status: int = 200, **context: Any) -> HttpResponse:
    progress = assignment.progress(rater)
    previous = context.get("previous", progress.last_key)
    context |= {
        "link": link,
        "rubric": rater.study.rubric,
        "state": rater.study.state,
        "rater_number": rater.number,
        "has_account": bool(rater.user_id),
        "progress": progress,
        "previous": not rater.barred_as and previous,
    }
    return page(name, context, status)
