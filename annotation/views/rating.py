"""What raters see. These templates get a rubric and a screen, never a study or a task."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from annotation import assignment
from annotation.access import rater_for
from annotation.blinding import Screen, build_screen
from annotation.models import Rater, Task


def by_link(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    # No cookie is involved, so another site cannot forge a request: it lacks the link.
    @login_not_required
    @csrf_exempt
    @never_cache
    @wraps(view)
    def checked(request: HttpRequest, token: str, **arguments: Any) -> HttpResponse:
        rater = rater_for(token)
        if rater is None:
            return render(request, "rating/bad_link.html", status=404)
        return view(request, rater, token, **arguments)

    return checked


@by_link
def join(request: HttpRequest, rater: Rater, token: str) -> HttpResponse:
    """Takes no task, since mail and chat programs open links to preview them."""
    return _page(request, rater, token, "join")


@by_link
def next_screen(request: HttpRequest, rater: Rater, token: str) -> HttpResponse:
    task = assignment.next_task(rater) if rater.study.is_open else None
    if task is None:
        return _page(request, rater, token, "end")
    return _screen_page(request, rater, token, task)


@by_link
def screen(request: HttpRequest, rater: Rater, token: str, key: str) -> HttpResponse:
    task = get_object_or_404(rater.study.tasks, key=key)
    if request.method != "POST":
        if not (rater.study.is_open and task.slots.filter(rater=rater).exists()):
            return redirect("next", token)
        return _screen_page(request, rater, token, task)
    shown = _screen(rater, task)
    answers = shown.read(dict(request.POST.lists()))
    if shown.missing():
        return _page(request, rater, token, "screen", status=422, screen=shown, key=task.key)
    assignment.submit(rater, task, answers)
    return redirect("next", token)


def _screen(rater: Rater, task: Task) -> Screen:
    return build_screen(rater.study.rubric, task.input, task.texts, f"{task.key}:{rater.number}")


def _screen_page(request: HttpRequest, rater: Rater, token: str, task: Task) -> HttpResponse:
    shown, response = _screen(rater, task), assignment.latest_response(rater, task)
    if response:
        shown.show(response.answers)
    return _page(
        request, rater, token, "screen", screen=shown, key=task.key, correcting=bool(response)
    )


def _page(
    request: HttpRequest, rater: Rater, token: str, name: str, status: int = 200, **context: Any
) -> HttpResponse:
    done = rater.slots.filter(is_done=True).count()
    left = assignment.tasks_left(rater) + rater.slots.filter(is_done=False).count()
    last = rater.responses.filter(is_late=False).values_list("task__key", flat=True).last()
    context |= {
        "token": token,
        "rubric": rater.study.rubric,
        "is_open": rater.study.is_open,
        "rater_number": rater.number,
        "done": done,
        "left": left,
        "total": done + left,
        "last_key": last,
    }
    return render(request, f"rating/{name}.html", context, status=status)
