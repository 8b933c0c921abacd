"""The Celery application."""

import ssl

from celery import Celery
from django.conf import settings

# No Django fix-up: it would import every page to check it, and workers mind their own connections.
app = Celery("evalplatform", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
if settings.CELERY_BROKER_URL.startswith("redis"):
    # A Redis that has stopped answering must not hang a page.
    app.conf.broker_transport_options |= {"socket_connect_timeout": 2, "socket_timeout": 5}
if settings.CELERY_BROKER_URL.startswith("rediss:"):
    # Kombu's default checks nothing. Any ssl_ option in the URL replaces this with the defaults
    # of the redis package, which check the certificate and the host's name too.
    app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
