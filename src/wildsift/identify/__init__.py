"""Tell individual animals apart by their coats."""
