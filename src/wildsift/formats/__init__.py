"""One module for each outside format, to and from records."""
