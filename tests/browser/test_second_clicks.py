"""A second click, in a real browser that runs no JavaScript."""

from playwright.sync_api import expect

from tests.browser.actions import click, set_password
from tests.people import outputs_file, text_records


def test_a_second_click_adds_nothing(site, person, look):
    outputs = site.folder / "outputs.jsonl"
    outputs.write_bytes(outputs_file(text_records(6)).data)
    site.run("study", "create", "Pilot", "--rubric=pairwise", "--sample=2", "--outputs", outputs)
    page = person(java_script_enabled=False)
    set_password_link = site.start("start", "--no-worker").printed(r"works once\): (\S+)")
    set_password(page, set_password_link, lands_on="Pilot")
    click(page, "Pilot", "link")

    # The first answer never arrives, as when a second click cuts it off.
    def lose_the_answer(route):
        route.fetch()
        route.fulfill(status=204)

    page.route("**/studies/1/", lose_the_answer, times=1)
    with page.expect_response("**/studies/1/"):
        page.get_by_role("button", name="Invite raters").click(no_wait_after=True)
    click(page, "Invite raters")
    expect(page.get_by_label("Personal link")).to_have_count(3)
    expect(page.locator("#raters td a")).to_have_text(["r1", "r2", "r3"])

    click(page, "Add inputs", "link")
    page.get_by_label("Outputs files").set_input_files(
        {"name": "more.jsonl", "mimeType": "text/plain", "buffer": b"{"}
    )
    click(page, "Add the inputs")
    expect(page.get_by_role("alert")).to_contain_text("more.jsonl")
    click(page, "Add the inputs")
    expect(page.get_by_text("Choose the file again")).to_be_visible()
    look(page, "add-inputs-refused", axe=False)
    assert "0 of 6 rated" in site.run("study", "list").stdout
