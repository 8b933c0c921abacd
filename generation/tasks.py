from django.db import close_old_connections

from evalplatform.celery import app
from generation import jobs, worker


@app.task(name="generation.work")
def work() -> None:
    close_old_connections()
    if not worker.stopping.is_set() and worker.work():
        jobs.wake_worker()
