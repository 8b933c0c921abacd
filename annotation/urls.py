from django.urls import path

from annotation.views import rating, reports, studies

urlpatterns = [
    path("", studies.home, name="home"),
    path("studies/new/", studies.new, name="new-study"),
    path("studies/<int:pk>/", studies.detail, name="study"),
    path("studies/<int:pk>/raters/<int:number>/", studies.rater, name="rater"),
    path("studies/<int:pk>/ratings.csv", reports.ratings, name="ratings"),
    path("studies/<int:pk>/late.csv", reports.ratings, {"late": True}, name="late-ratings"),
    path("studies/<int:pk>/report/", reports.report, name="report"),
    path("studies/<int:pk>/report/<slug:name>/", reports.export, name="export"),
    path("r/<token>/", rating.join, name="join"),
    path("r/<token>/next/", rating.next_screen, name="next"),
    path("r/<token>/<slug:key>/", rating.screen, name="screen"),
]
