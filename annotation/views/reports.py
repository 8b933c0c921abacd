"""A study's report, and its downloads."""

from itertools import chain

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe

from annotation.reports.formats import FORMATS
from annotation.results import current_responses, ratings_csv, study_report
from annotation.views.studies import find_study
from evalplatform.pages import Request, download


def _resample(request: Request) -> str:
    return "rating" if request.GET.get("resample") == "rating" else "input"


def report(request: Request, pk: int) -> HttpResponse:
    study = find_study(request, pk)
    context = {"study": study, "formats": FORMATS, "resample": _resample(request)}
    if current_responses(study).exists():
        from annotation.reports.html import render_body

        context["body"] = mark_safe(render_body(study_report(study, _resample(request))))
    return render(request, "annotation/report.html", context)


def export(request: Request, pk: int, name: str) -> HttpResponseBase:
    study = find_study(request, pk)
    if name not in FORMATS:
        raise Http404
    if not current_responses(study).exists():
        return redirect("report", pk)
    form = FORMATS[name]
    content = form.render(study_report(study, _resample(request)))
    return download([content], f"{study.name} {name}", form.suffix, form.content_type)


def ratings(request: Request, pk: int, late: bool = False) -> HttpResponseBase:
    study = find_study(request, pk)
    name = f"{study.name} {'late ' * late}ratings"
    # The mark tells Excel that the file is UTF-8.
    lines = chain("\N{BYTE ORDER MARK}", ratings_csv(study, late))
    return download(lines, name, "csv", "text/csv; charset=utf-8")
