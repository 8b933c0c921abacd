"""A rediss:// address is believed only with a certificate that is trusted, and is for that host."""

import shutil
import socket
import subprocess

import pytest

from tests.servers import MANAGE, free_port, unavailable, wait_for

SEND = "from generation.jobs.queues import send; print(send('any') or 'sent')"


@pytest.fixture
def port(site, tmp_path):
    """Of a Redis with a self-signed certificate for the name localhost."""
    if not shutil.which("redis-server"):
        unavailable("redis-server is not installed")
    certify = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out redis.pem"
    certify += " -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    port = free_port()
    serve = f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    serve += " --tls-cert-file redis.pem --tls-key-file key.pem"
    site.processes.append(subprocess.Popen(serve.split(), cwd=tmp_path, stdout=subprocess.DEVNULL))

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(is_listening, 20)
    site.run("study", "list")  # which makes the tables
    return port


def test_the_certificate_and_the_name_are_checked(site, port, tmp_path):
    def send(url):
        site.environment["REDIS_URL"] = url
        return site.python(SEND)

    trusting = f"?ssl_ca_certs={tmp_path / 'redis.pem'}"
    assert "certificate verify failed" in send(f"rediss://localhost:{port}")
    assert "mismatch" in send(f"rediss://127.0.0.1:{port}/0{trusting}")
    assert send(f"rediss://localhost:{port}/0{trusting}") == "sent"


def test_a_worker_says_why_it_does_not_connect(site, port, tmp_path):
    site.environment["REDIS_URL"] = f"rediss://localhost:{port}"
    site.log = tmp_path / "worker.log"
    with site.log.open("w") as log:
        site.processes.append(
            subprocess.Popen([*MANAGE, "worker"], env=site.environment, stderr=log)
        )
    assert site.printed(r"certificate verify failed: (self.signed)")
