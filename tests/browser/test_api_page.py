"""The API's page, which is Swagger UI from our own server."""

import json

from playwright.sync_api import expect

from tests.browser.actions import click, set_password


def test_the_page_shows_fields_and_sends_requests_to_no_other_host(site, person, look):
    site.start("start", "--no-worker")
    page, requested = person(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{site.url}/api/")
    expect(page.get_by_role("heading", name="Sign in to EvalPlatform")).to_be_visible()
    set_password(page, site.printed(r"works once\): (\S+)"))

    page.goto(f"{site.url}/api/")
    page.get_by_text("Add a person.").click()
    click(page, "Try it out")
    page.locator("textarea.body-param__text").fill(json.dumps({"username": "rita"}))
    click(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"role": "researcher"')

    page.locator("#operations-studies-studies_create .opblock-summary-control").click()
    expect(page.get_by_text("quota", exact=True).first).to_be_visible()
    look(page, "api", axe=False)  # Swagger UI's own markup and colours do not pass axe-core
    assert [url for url in requested if not url.startswith((site.url, "blob:", "data:"))] == []
