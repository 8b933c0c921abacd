"""Writing an input for DiP with a few clicks, in place of its markup."""

from playwright.sync_api import expect

from tests.browser.actions import click, set_password


def test_clicks_choose_the_event_and_widen_or_move_the_blank(site, person, look):
    page = person()
    set_password(page, site.start("start", "--no-worker").printed(r"works once\): (\S+)"))
    page.goto(f"{site.url}/batches/new/?family=preconditions")
    inputs = page.get_by_label("Paste inputs")

    def add(*clicked):
        inputs.fill("")
        page.get_by_label("Or add one without markup").fill("After a party, Mia cleaned up.")
        for name in clicked:
            page.get_by_role("button", name=name, exact=True).click()
        look(page, "input-builder")
        click(page, "Add to the inputs")

    add("cleaned", "a", "party")
    expect(inputs).to_have_value("After [BLANK] , Mia <event> cleaned </event> up .")
    add("cleaned", "party", "up")  # a blank cannot reach across the event
    expect(inputs).to_have_value("After a party , Mia <event> cleaned </event> [BLANK] .")
    add("Mia", "Mia", "cleaned", "Gap after up")  # a second click on the event starts again
    expect(inputs).to_have_value("After a party , Mia <event> cleaned </event> up [BLANK] .")
