"""Models that read texts and give scores or vectors."""
