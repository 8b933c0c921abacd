"""Queued work: its chunks, leases and queues, and the worker that does it.

Nothing here knows what a job is about. `kinds.py` has what each kind of job must say for itself.
"""
