"""Pressing a page's button as a browser without JavaScript would."""

from html.parser import HTMLParser


class Page(HTMLParser):
    """A page as it was when it was loaded. Its buttons can be pressed at any later time."""

    def __init__(self, client, url, html=None):
        super().__init__()
        self.client, self.url, self.forms, self.buttons, self.form = client, url, {}, [], None
        self.button = None
        self.feed(html or client.get(url).text)

    def handle_starttag(self, tag, attributes):
        by_name = dict(attributes)
        if tag == "form":
            self.form = by_name.get("id", len(self.forms))
            self.forms[self.form] = by_name.get("action") or self.url, {}
        elif tag == "button":
            self.button = {"form": self.form, "label": ""} | by_name
            self.buttons.append(self.button)
        elif tag == "input" and self.form is not None and {"name", "value"} <= by_name.keys():
            is_unticked = by_name.get("type") in ("checkbox", "radio") and "checked" not in by_name
            if not is_unticked:
                self.forms[self.form][1].setdefault(by_name["name"], []).append(by_name["value"])

    def handle_data(self, text):
        if self.button:
            self.button["label"] += text

    def handle_endtag(self, tag):
        if tag == "button":
            self.button = None
        elif tag == "form":
            self.form = None

    def request(self, label, **typed):
        """The address and the fields that the first button with this label sends."""
        button = next(
            candidate for candidate in self.buttons if candidate["label"].strip() == label
        )
        url, fields = self.forms[button["form"]]
        own = {button["name"]: button["value"]} if "name" in button else {}
        return url, fields | own | typed

    def press(self, label, **typed):
        return self.client.post(*self.request(label, **typed), follow=True)
