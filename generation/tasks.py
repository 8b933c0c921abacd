from evalplatform.celery import app
from generation.jobs import queues, worker


@app.task(name=queues.CELERY_TASK)
def work() -> None:
    worker.drain(worker.identify())
