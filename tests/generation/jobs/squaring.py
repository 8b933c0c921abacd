"""A whole kind of job in one file, as another app would add it. It squares numbers."""

from evalplatform.core.errors import UserError
from generation.jobs import chunks, queues
from generation.jobs.kinds import ChunkResult, JobKind
from generation.models import Job

squares = []  # in place of a table: the job's id, a number and its square


def queue_squaring(count, owner=None):
    job = Job.objects.create(kind="squaring", name=f"The first {count} squares", owner=owner)
    chunks.add_chunk(job, "numbers", size=count)
    queues.wake_workers(job)
    return job


def square(number):
    return number * number


class SquaringKind(JobKind):
    needs_models = False

    def chunk_size(self, chunk, worker):
        return 4

    def describe(self, chunk):
        return f"{chunk.subject} {chunk.positions[0]} to {chunk.positions[-1]}"

    def perform(self, chunk, report):
        stored = {number for job, number, _ in squares if job == chunk.job_id}
        missing = [number for number in chunk.positions if number not in stored]
        rows, errors = [], []
        for index, number in enumerate(missing):
            report(index / len(missing), "Squaring")
            try:
                rows.append((chunk.job_id, number, square(number)))
            except UserError as error:
                errors.append(f"Cannot square {number}: {error}")
        done = 1 - len(errors) / chunk.size
        return ChunkResult(lambda: squares.extend(rows), errors=errors, done=done)
