"""The project's SQLite file: its schema and every query."""
