"""The server itself, with no proxy, stores a large body only for somebody who is signed in."""

import http.client
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import requests

from tests.people import outputs_file, text_records

MIB = 2**20
PASSWORD = "three fat owls"


def first_status(site, *headers):
    """What a request is told when it has announced 200 MiB, and sent none of it."""
    address = urlsplit(site.url)
    lines = ["POST /api/uploads/ HTTP/1.1", "Host: localhost", f"Content-Length: {200 * MIB}"]
    with socket.create_connection((address.hostname, address.port), timeout=10) as connection:
        connection.sendall("\r\n".join([*lines, *headers, "", ""]).encode())
        return int(connection.makefile("rb").readline().split()[1])


def mebibytes_taken_in_chunks(site):
    connection, sent = http.client.HTTPConnection(urlsplit(site.url).netloc, timeout=10), []
    with suppress(ConnectionError):
        connection.request("POST", "/sign-in/", (sent.append(n) or b"x" * MIB for n in range(200)))
    return len(sent)


def test_a_large_body_needs_a_sign_in(site):
    site.start("start", "--no-worker")
    browser = requests.Session()
    browser.trust_env = False
    form_url = browser.get(site.printed(r"works once\): (\S+)")).url
    form = dict.fromkeys(("new_password1", "new_password2"), PASSWORD)
    browser.post(form_url, form | {"csrfmiddlewaretoken": browser.cookies["evalplatform_csrf"]})
    token = site.python(
        "from evalplatform.accounts.people import *; print(renew_api_token(User.objects.get()))"
    )
    session = f"Cookie: evalplatform_session={browser.cookies['evalplatform_session']}"
    bearer, asks_first = f"Authorization: Bearer {token}", "Expect: 100-continue"

    made_up = [f"Authorization: Bearer {'0' * 32}", f"Cookie: evalplatform_session={'a' * 32}"]
    for header in ["Accept: */*", asks_first, "Authorization: Bearer", *made_up]:
        assert first_status(site, header) == 413, header
    assert 10 <= mebibytes_taken_in_chunks(site) < 40  # the limit, and what the sockets buffer
    assert first_status(site, asks_first, session) == first_status(site, asks_first, bearer) == 100

    files = {"outputs": ("o.jsonl", outputs_file(text_records()).data + b"\n" * 12 * MIB)}
    form = {"name": "By page", "rubric": "likert"}
    form["csrfmiddlewaretoken"] = browser.cookies["evalplatform_csrf"]
    assert browser.post(f"{site.url}/studies/new/", form, files=files).url.endswith("/studies/1/")
    browser.cookies.clear()
    in_chunks = iter([b'{"username": "rita"', *[b" " * MIB] * 12, b"}"])
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    assert browser.post(f"{site.url}/api/people/", in_chunks, headers=headers).status_code == 201
    assert "Traceback" not in site.log.read_text()
