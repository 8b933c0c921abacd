"""The demo's example studies."""
