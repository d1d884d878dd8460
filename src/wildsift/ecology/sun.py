"""Sun time, on which the sun always rises at 6 and sets at 18 (Nouvellet et al. 2012)."""

import numpy as np
from numpy.typing import NDArray

from wildsift.ecology.independence import DAY_SECONDS, Seconds

_J2000_SECONDS = 946_728_000  # noon on 1 January 2000
_SUNRISE_ALTITUDE_DEGREES = -0.833  # the sun's upper edge, with refraction


def sun_hours(
    utc_seconds: Seconds, latitudes: NDArray[np.float64], longitudes: NDArray[np.float64]
) -> NDArray[np.float64]:
    """From 0 to 24; NaN on a day when the sun does not rise or does not set.

    The sun's place is by the Astronomical Almanac's short formulas, good to a minute of time.
    """
    days = (utc_seconds - _J2000_SECONDS) / DAY_SECONDS
    mean_longitude = np.radians(280.460 + 0.9856474 * days)
    anomaly = np.radians(357.528 + 0.9856003 * days)
    longitude = mean_longitude + np.radians(1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly))
    obliquity = np.radians(23.439 - 4e-7 * days)
    ascension = np.arctan2(np.cos(obliquity) * np.sin(longitude), np.cos(longitude))
    declination = np.arcsin(np.sin(obliquity) * np.sin(longitude))

    hour_angle = 2 * np.pi * days + np.radians(longitudes) + mean_longitude - ascension
    from_noon = (hour_angle + np.pi) % (2 * np.pi) - np.pi
    latitude = np.radians(latitudes)
    height = np.sin(np.radians(_SUNRISE_ALTITUDE_DEGREES)) - np.sin(latitude) * np.sin(declination)
    cosine = height / (np.cos(latitude) * np.cos(declination))
    half_day = np.arccos(np.where(np.abs(cosine) < 1, cosine, np.nan))

    away = np.abs(from_noon)
    stretched = np.where(
        away < half_day, away / half_day, 1 + (away - half_day) / (np.pi - half_day)
    )
    return (12 + 6 * np.sign(from_noon) * stretched) % 24
