"""The pages of drafts, batches and metrics show texts as written, and count their inputs."""

from playwright.sync_api import expect

from tests.browser.actions import click, set_password
from tests.people import outputs_file

CODE = "    for x in xs:\n\t\tt += x\n\n    return t"


def record(item, system, output):
    input = f"Fill in the [BLANK]:\n  <pre>total({item})</pre>"
    return {"input": input, "system": system, "output": output, "references": ["return t"]}


def test_a_batch_and_its_metrics(site, person, look):
    records = [record(item, "full", CODE if item else "") for item in range(12)]
    records += [record(item, "short", f"return {'t' * (item % 2)} now") for item in range(4)]
    (outputs := site.folder / "outputs.jsonl").write_bytes(outputs_file(records).data)
    page = person()
    set_password(page, site.start().printed(r"works once\): (\S+)"))

    page.goto(f"{site.url}/studies/new/")
    page.get_by_label("Name").fill("Code")
    page.locator("input[type=file]").first.set_input_files(outputs)
    page.locator("main button.primary").click()
    expect(page.get_by_text("will be rated as such: 1 of full")).to_be_visible()
    assert page.locator("dd.written").nth(1).inner_text() == CODE
    look(page, "draft-as-written")
    click(page, "Open the study")
    expect(page.get_by_text("Check it, then open it")).to_be_hidden()

    page.goto(f"{site.url}/batches/1/")
    assert page.locator("div.written").nth(1).inner_text() == CODE
    assert page.locator("h2 .written").first.inner_text() == records[0]["input"]
    expect(page.get_by_text("Empty output.")).to_have_count(1)
    look(page, "batch-as-written")

    page.goto(f"{site.url}/metrics/")
    page.get_by_role("checkbox").check()
    page.get_by_label("Options").fill("bertscore=false")
    click(page, "Compute metrics")
    shared = page.locator("section", has_text="Only on the inputs that all of them have")
    expect(shared.locator("td").first).to_contain_text("n=4")
    own = page.locator("section", has_text="their inputs differ: full 12, short 4")
    expect(own.locator("td").first).to_contain_text("n=12")
    look(page, "metrics-on-shared-inputs")
