"""Running an installation: its server, database, health and backups."""
