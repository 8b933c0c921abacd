import csv
import io
import urllib.parse
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.people import fill, outputs_file, step_records

BROWSER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def test_many_raters_at_once_give_each_task_exactly_its_three(any_site, tmp_path):
    site, outputs = any_site, tmp_path / "outputs.jsonl"
    outputs.write_bytes(outputs_file(step_records(30)).data)
    site.run("study", "create", "s", "--rubric", "subevents", "--outputs", outputs)
    site.start()
    links = site.run("study", "invite", "s", "--count", 12, "--url", site.url).stdout.split()

    def rate(link):
        page = BROWSER.open(f"{link}next/").read().decode()
        for _ in range(100):
            if not (screen := fill(page)):
                return
            form = urllib.parse.urlencode(screen[1]).encode()
            page = BROWSER.open(site.url + screen[0], form).read().decode()

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(rate, links * 2))  # everybody has two tabs open
    site.server.kill()

    rows = list(csv.DictReader(io.StringIO(site.run("study", "export", "s").stdout)))
    assert set(Counter((row["screen"], row["rater"]) for row in rows).values()) == {6}
    raters = Counter(screen for screen, _ in {(row["screen"], row["rater"]) for row in rows})
    assert (len(raters), set(raters.values())) == (60, {3})
    assert site.python("from annotation.models import *; print(Response.objects.count())") == "180"
