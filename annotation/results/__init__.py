"""The ratings of a study or an upload, as tables, reports and downloads."""
