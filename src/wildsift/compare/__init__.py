"""Run many networks over the same frames, and choose ensembles of them."""
