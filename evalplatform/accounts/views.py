"""Signing in, one's own account, and the list of people."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache

from evalplatform.accounts import guessing
from evalplatform.accounts import people as accounts
from evalplatform.core.errors import UserError
from evalplatform.models import User
from evalplatform.web.forms import showing_errors
from evalplatform.web.pages import Request, absolute_url, admin_only, page_of
from evalplatform.web.repeats import once

CHANGES: dict[str, dict[str, Any]] = {
    "enable": {"is_active": True},
    "disable": {"is_active": False},
    "promote": {"role": User.Role.ADMIN},
    "demote": {"role": User.Role.RESEARCHER},
}


class NewPassword(SetPasswordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = "At least 8 characters."
        self.fields["new_password2"].label = "The same again"
        self.fields["new_password2"].help_text = ""

    def save(self, commit: bool = True) -> Any:
        user = super().save(commit=False)
        # No other field, or this would enable somebody who was disabled a moment ago.
        user.save(update_fields=["password", "api_token_digest"])
        return user


class ChangedPassword(NewPassword, PasswordChangeForm):
    pass


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        guessing.remember_browser(response, form.get_user().username)
        return response


class Welcome(PasswordResetConfirmView):
    template_name = "accounts/welcome.html"
    form_class = NewPassword
    token_generator = accounts.SignInTokens()
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        guessing.remember_browser(response, form.user.username)
        return response


class PersonForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=User.Role, initial=User.Role.RESEARCHER)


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
    token = None
    if action == "token":
        token = once(request, lambda: accounts.renew_api_token(request.user))
    return render(request, "accounts/account.html", {"form": form, "token": token})


@never_cache
@admin_only
def people(request: Request) -> HttpResponse:
    form = PersonForm(request.POST or None)

    def add() -> tuple[User, str]:
        user = accounts.create_user(**form.cleaned_data)
        return user, accounts.sign_in_path(user)

    if form.is_valid():
        with showing_errors(form):
            return _people_page(request, PersonForm(), *once(request, add))
    return _people_page(request, form)


@never_cache
@admin_only
def person(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User.objects.exclude(pk=request.user.pk), pk=pk)
    action = request.POST.get("action", "")
    try:
        if action == "link":
            path = once(request, lambda: accounts.sign_in_path(user))
            return _people_page(request, PersonForm(), user, path)
        if action in CHANGES:
            accounts.change_user(user, by=request.user, **CHANGES[action])
    except UserError as error:
        messages.error(request, str(error))
    return redirect("people")


def _people_page(
    request: Request, form: PersonForm, invited: User | None = None, path: str = ""
) -> HttpResponse:
    context = {
        "form": form,
        "page": page_of(request, User.objects.order_by("username"), 50),
        "invited": invited,
        "link": path and absolute_url(request, path),
    }
    return render(request, "accounts/people.html", context)
