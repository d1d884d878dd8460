"""The review page and the model service: HTTP around the functions in `project`."""
