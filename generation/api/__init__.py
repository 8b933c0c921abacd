"""Trainings, batches, scorings and workers over HTTP."""
