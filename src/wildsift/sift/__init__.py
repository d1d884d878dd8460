"""Events, background, motion, verdicts and target ranking."""
