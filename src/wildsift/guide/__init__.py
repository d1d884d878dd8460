"""What to do next in a project, for the commands, the pages and the app."""
