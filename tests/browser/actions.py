"""What people do in several of the browser tests."""

from playwright.sync_api import expect


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def set_password(page, link, lands_on="No studies yet"):
    page.goto(link)
    page.get_by_label("New password").fill("four tall ferns")
    page.get_by_label("The same again").fill("four tall ferns")
    click(page, "Set password and sign in")
    expect(page.get_by_text(lands_on)).to_be_visible()
