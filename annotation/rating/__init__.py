"""Raters at work: letting them in, handing out blind screens, and storing answers."""
