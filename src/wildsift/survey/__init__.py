"""Aerial surveys: tiles, chip filter, detector, geolocation and proximity."""
