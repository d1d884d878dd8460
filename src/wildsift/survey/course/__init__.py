"""A survey from its first marks to its estimate: where it stands, and taking it further."""
