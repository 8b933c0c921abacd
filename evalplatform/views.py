"""Signing in, one's own account, and the list of people."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache

from evalplatform import accounts
from evalplatform.models import User
from evalplatform.pages import Request, absolute_url, admin_only, page_of


class NewPassword(SetPasswordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = "At least 8 characters."
        self.fields["new_password2"].label = "The same again"
        self.fields["new_password2"].help_text = ""


class ChangedPassword(NewPassword, PasswordChangeForm):
    pass


class Welcome(PasswordResetConfirmView):
    template_name = "accounts/welcome.html"
    form_class = NewPassword
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"
    success_url = reverse_lazy("home")


class PersonForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "role"]


@never_cache
def account(request: Request) -> HttpResponse:
    action = request.POST.get("action")
    form = ChangedPassword(request.user, request.POST if action == "password" else None)
    form.fields["old_password"].widget.attrs.pop("autofocus")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    if action == "revoke":
        accounts.revoke_api_token(request.user)
        messages.success(request, "Your API token is revoked.")
        return redirect("account")
    token = accounts.renew_api_token(request.user) if action == "token" else None
    return render(request, "accounts/account.html", {"form": form, "token": token})


@never_cache
@admin_only
def people(request: Request) -> HttpResponse:
    form = PersonForm(request.POST or None)
    if form.is_valid():
        return _people_page(request, PersonForm(), accounts.create_user(**form.cleaned_data))
    return _people_page(request, form)


@never_cache
@admin_only
def person(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User.objects.exclude(pk=request.user.pk), pk=pk)
    action = request.POST.get("action")
    if action == "link":
        return _people_page(request, PersonForm(), user)
    if action in ("enable", "disable"):
        User.objects.filter(pk=pk).update(is_active=action == "enable")
    return redirect("people")


def _people_page(request: Request, form: PersonForm, invited: User | None = None) -> HttpResponse:
    context = {
        "form": form,
        "page": page_of(request, User.objects.order_by("username"), 50),
        "invited": invited,
        "link": invited and absolute_url(request, accounts.sign_in_path(invited)),
    }
    return render(request, "accounts/people.html", context)
