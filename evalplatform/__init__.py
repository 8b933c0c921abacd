"""The foundation: what the apps share, accounts, and running an installation."""
