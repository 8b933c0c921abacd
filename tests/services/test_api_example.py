"""The manual's Python example, against a real server. Raters are simulated."""

import re
from pathlib import Path

import requests

from tests.people import fill


def test_the_manuals_example_goes_from_upload_to_report(site, monkeypatch, capsys):
    site.start()
    token = site.python(
        "from evalplatform.accounts.people import *; print(renew_api_token(User.objects.get()))"
    )
    monkeypatch.setenv("EVALPLATFORM_URL", site.url)
    monkeypatch.setenv("TOKEN", token)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.chdir(site.folder)
    lines = [f"Input {n},Our text {n},Their text {n}" for n in range(10)]
    Path("outputs.csv").write_text("\n".join(["input,ours,baseline", *lines]))
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    before, after = re.findall(r"```python\n(.*?)```", manual, re.S)
    scope = {}
    exec(before, scope)
    for link in capsys.readouterr().out.split():
        page = requests.get(f"{link}next/").text
        while screen := fill(page, lambda texts, _: 1 if "Our" in texts[0] else -1):
            page = requests.post(site.url + screen[0], screen[1]).text
    exec(after, scope)
    assert capsys.readouterr().out == "ours against baseline: 10 wins, 0 ties, 0 losses\n"
    assert r"\begin{tabular}" in Path("tables.tex").read_text()
