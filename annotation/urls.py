from django.urls import path

from annotation.views import rating, reports, studies, uploads

urlpatterns = [
    path("", studies.home, name="home"),
    path("studies/new/", studies.new, name="new-study"),
    path("studies/<int:pk>/", studies.detail, name="study"),
    path("studies/<int:pk>/raters/<int:number>/", studies.rater, name="rater"),
    path("studies/<int:pk>/ratings.csv", reports.ratings, name="ratings"),
    path("studies/<int:pk>/late.csv", reports.ratings, {"late": True}, name="late-ratings"),
    path("studies/<int:pk>/report/", reports.of_study, name="report"),
    path("analyze/", uploads.index, name="uploads"),
    path("analyze/<int:pk>/", reports.of_upload, name="upload"),
    path("analyze/<int:pk>/reading/", uploads.reading, name="reading"),
    path("analyze/<int:pk>/remove/", uploads.remove, name="remove-upload"),
    path("r/<token>/", rating.join, name="join"),
    path("r/<token>/next/", rating.next_screen, name="next"),
    path("r/<token>/<slug:key>/", rating.screen, name="screen"),
]
