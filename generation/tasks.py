from evalplatform.celery import app
from generation.jobs import queues, worker


@app.task(name=queues.TASK)
def work() -> None:
    worker.drain(worker.identify())
