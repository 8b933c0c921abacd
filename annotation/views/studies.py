"""What researchers see of studies: the list, the form, progress and raters."""

from typing import Any

from django import forms
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation import studies
from annotation.access import visible_studies
from annotation.models import Rater, Study
from annotation.results import current_responses
from annotation.rubrics import BUILT_IN, load_rubric, read_rubric
from evalplatform.forms import FilesField, as_file, showing_errors
from evalplatform.models import User
from evalplatform.pages import Request, absolute_url, page_of
from generation import jobs
from generation.access import visible_batches
from generation.forms import BatchesField
from generation.models import Chunk, Job
from generation.status import with_status


class StudyForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="Raters never see it.")
    outputs = FilesField(
        label="Or upload outputs files",
        required=False,
        help_text="JSON lines, CSV or XLSX, with the columns item, input, system and output.",
    )
    rubric = forms.ChoiceField(
        choices=[(name, load_rubric(name).title) for name in BUILT_IN],
        widget=forms.RadioSelect,
        required=False,
    )
    rubric_file = forms.FileField(label="Or upload your own", required=False, help_text="TOML.")
    raters = forms.IntegerField(
        label="Raters for each screen",
        min_value=1,
        max_value=studies.MAX_RATERS_PER_TASK,
        initial=3,
        help_text="Agreement needs two or more. Three give a majority.",
    )

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["batches"] = BatchesField(user, required=False)

    def clean(self) -> None:
        if not (self.cleaned_data.get("rubric") or self.cleaned_data.get("rubric_file")):
            self.add_error("rubric", "Choose a rubric, or upload one.")

    def create(self, owner: User) -> Study:
        given, upload = self.cleaned_data, self.cleaned_data["rubric_file"]
        return studies.create_study(
            given["name"],
            read_rubric(as_file(upload)) if upload else load_rubric(given["rubric"]),
            batches=given["batches"],
            files=given["outputs"],
            raters=given["raters"],
            owner=owner,
        )


class InviteForm(forms.Form):
    count = forms.IntegerField(label="How many", min_value=1, max_value=studies.MAX_INVITATIONS)


class ShareForm(forms.Form):
    username = forms.ModelChoiceField(
        User.objects.all(),
        to_field_name="username",
        widget=forms.TextInput,
        label="Share with (username)",
        error_messages={"invalid_choice": "Nobody has this username."},
    )


def find_study(request: Request, pk: int) -> Study:
    return get_object_or_404(visible_studies(request.user), pk=pk)


def with_progress(rows: QuerySet[Study]) -> QuerySet[Study]:
    return rows.annotate(wanted=Count("slots"), done=Count("slots", Q(slots__is_done=True)))


def home(request: Request) -> HttpResponse:
    page = page_of(request, with_progress(visible_studies(request.user)).order_by("-pk"))
    unfinished = Chunk.objects.exclude(state__in=[jobs.State.DONE, jobs.State.CANCELLED])
    under_way = Job.objects.filter(pk__in=unfinished.values("job"))[:8]
    listed = with_status(under_way) if request.user.is_admin else []
    context = {"page": page, "jobs": listed, "live": any(now.active for _, now in listed)}
    return render(request, "annotation/home.html", context)


def new(request: Request) -> HttpResponse:
    initial = {}
    wanted = request.GET.get("batch", "")
    if wanted.isdecimal() and (batch := visible_batches(request.user).filter(pk=wanted).first()):
        initial = {"batches": [batch], "rubric": batch.family}
    form = StudyForm(request.user, request.POST or None, request.FILES or None, initial=initial)
    if form.is_valid():
        with showing_errors(form):
            return redirect(form.create(request.user))
    return render(request, "annotation/study_form.html", {"form": form})


@never_cache
def detail(request: Request, pk: int) -> HttpResponse:
    study, action = find_study(request, pk), request.POST.get("action")
    invite = InviteForm(
        request.POST if action == "invite" else None, initial={"count": study.raters_per_task}
    )
    share = ShareForm(request.POST if action == "share" else None)
    links = []
    if invite.is_valid():
        links = studies.invite(study, [""] * invite.cleaned_data["count"])
    elif share.is_valid():
        study.researchers.add(share.cleaned_data["username"])
        return redirect(study)
    elif action in ("open", "close"):
        studies.set_open(study, action == "open")
        return redirect(study)
    elif action == "rate":
        return redirect(studies.own_link(study, request.user))
    return _study_page(request, study, links, invite, share)


@never_cache
@require_POST
def rater(request: Request, pk: int, number: int) -> HttpResponse:
    study = find_study(request, pk)
    found = get_object_or_404(study.raters, number=number)
    if request.POST.get("action") == "revoke":
        studies.revoke(found)
        return redirect(study)
    links = [(found, studies.renew_link(found))]
    return _study_page(request, study, links, InviteForm(initial={"count": 1}), ShareForm())


def _study_page(
    request: Request, study: Study, links: list[tuple[Rater, str]], invite: Any, share: Any
) -> HttpResponse:
    raters = study.raters.annotate(done=Count("slots", Q(slots__is_done=True))).order_by("number")
    context = {
        "study": with_progress(Study.objects.filter(pk=study.pk)).get(),
        "tasks": study.tasks.count(),
        "late": current_responses(study, late=True).count(),
        "short": max(0, study.raters_per_task - study.raters.count()),
        "page": page_of(request, raters, 50),
        "links": [(rater, absolute_url(request, path)) for rater, path in links],
        "invite": invite,
        "share": share,
    }
    return render(request, "annotation/study.html", context)
