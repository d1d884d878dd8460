"""The deployments as one sheet that a person edits in place."""
