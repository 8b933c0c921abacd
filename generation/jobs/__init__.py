"""Queued work: its chunks, leases and queues, and the worker that does it."""
