"""The foundation: settings, accounts, reading files, and running the server."""
