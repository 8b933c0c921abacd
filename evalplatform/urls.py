from django.contrib.auth.views import LogoutView
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import SimpleRouter

from evalplatform.accounts import api, views
from evalplatform.operations import health
from evalplatform.web import reference

router = SimpleRouter()
router.register("people", api.People, "api-person")

urlpatterns = [
    path("", include("annotation.urls")),  # first, since raters make most requests
    path("sign-in/", views.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("welcome/<uidb64>/<token>/", views.Welcome.as_view(), name="welcome"),
    path("health/", health.check, name="health"),
    path("account/", views.account, name="account"),
    path("people/", views.people, name="people"),
    path("people/<int:pk>/", views.person, name="person"),
    path("api/", reference.page, name="api"),
    path("api/schema.json", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/", include(router.urls)),
    path("", include("generation.urls")),
]
