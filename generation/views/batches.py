"""Batches: the list, the form, a batch's outputs, and how one output came about."""

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from evalplatform.web.pages import Request, admin_only, download, page_of
from generation.batches import visible_batches
from generation.models import Output
from generation.outputs.stored import CONTENT_TYPE, export_lines
from generation.systems import catalog
from generation.views.batch_form import BatchForm
from generation.views.jobs import job_context, list_context, queue_page

INPUTS_A_PAGE = 10


def index(request: Request) -> HttpResponse:
    context = list_context(request, visible_batches(request.user).select_related("owner"))
    return render(request, "generation/batches.html", context)


@admin_only
def new(request: Request) -> HttpResponse:
    return queue_page(request, BatchForm, "generation/batch_form.html")


def detail(request: Request, pk: int) -> HttpResponse:
    batch = get_object_or_404(visible_batches(request.user), pk=pk)
    context = job_context(request, batch)  # first, so that a batch shown as done has its outputs
    runs = list(batch.runs.all())
    page = page_of(request, batch.inputs.all(), INPUTS_A_PAGE)
    outputs = {
        (output.input_id, output.run_id): output
        for output in Output.objects.filter(input__in=list(page)).defer("trace")
    }
    rows = [(input, [(run, outputs.get((input.pk, run.pk))) for run in runs]) for input in page]
    has_outputs = bool(outputs) or Output.objects.filter(run__in=runs).exists()
    context |= {"page": page, "rows": rows, "has_outputs": has_outputs}
    return render(request, "generation/batch.html", context)


def outputs_file(request: Request, pk: int) -> HttpResponseBase:
    batch = get_object_or_404(visible_batches(request.user), pk=pk)
    return download(export_lines(batch), batch.name, "jsonl", CONTENT_TYPE)


def output_detail(request: Request, pk: int) -> HttpResponse:
    outputs = Output.objects.filter(run__batch__in=visible_batches(request.user))
    output = get_object_or_404(outputs.select_related("run__batch", "input"), pk=pk)
    context = {
        "output": output,
        "batch": output.run.batch,
        "checkpoints": [
            (catalog.PARTS[checkpoint.part].title, checkpoint.training)
            for checkpoint in output.run.checkpoints.select_related("training")
        ],
        "trace_template": f"generation/traces/{output.run.batch.family}.html",
    }
    return render(request, "generation/output.html", context)
