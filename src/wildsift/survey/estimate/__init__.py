"""From the animals on sampled ground to the number in a whole area."""
