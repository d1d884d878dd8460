"""Find files, decode stills and videos, and read their time, camera and position."""
