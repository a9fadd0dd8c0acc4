"""report.html, and the records that its sections show."""
