import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Upload, UploadedFile

pytestmark = pytest.mark.django_db
WORDS = "Frage;Anke;Bodo\n1;low;low\n2;low;medium\n3;medium;high\n4;high;high\n5;medium;medium\n"


def upload(client, data):
    return client.post("/analyze/", {"ratings": SimpleUploadedFile("r.csv", data)}, follow=True)


def test_columns_and_an_order_given_on_the_page_reach_the_report(owner):
    upload(owner, WORDS.encode("utf-16"))
    url = Upload.objects.get().get_absolute_url()
    assert "<td>medium</td>" in owner.get(f"{url}reading/").text
    form = {"item": "frage", "rater_columns": ["anke", "bodo"], "orders": "low, medium, high"}
    page = owner.post(f"{url}reading/", form, follow=True)
    assert "Krippendorff" in page.text
    assert "Anke" not in page.text
    [criterion] = json.loads(owner.get(f"{url}?format=json").getvalue())["criteria"].values()
    assert criterion["agreement"]["krippendorff_alpha"]["value"] == pytest.approx(0.7)
    assert "low, medium, high</textarea>" in owner.get(f"{url}reading/").text


def test_ratings_that_cannot_be_read_show_the_cause_above_a_preview(owner):
    page = upload(owner, b"item,rater,value\n1,a,1\n1,a,2\n")
    assert "How to read these ratings" in page.text
    assert "line 2" in page.context["problem"]


def test_what_is_no_table_is_refused_and_not_kept(owner):
    assert "notice bad" in upload(owner, b"\x89PNG\r\n\x1a\n\0\0\0\xff\xfe").text
    assert not Upload.objects.exists()


def test_an_upload_can_be_removed(owner):
    upload(owner, WORDS.encode())
    owner.post(f"{Upload.objects.get().get_absolute_url()}remove/")
    assert not UploadedFile.objects.exists()
