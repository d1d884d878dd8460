"""A survey from its first marks to its estimate: how far it has got, and taking it further."""
