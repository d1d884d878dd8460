// The columns of the sheet of stations: their titles, widths and help.

const DATE = "as 2024-03-31, which means noon, or 2024-03-31 14:05";

const KNOWN = {
  station: [112, "The place. Two cameras with one station are a pair, and count an animal once."],
  folder: [112, "The camera's folder. Leave it blank for a station that has no photos."],
  start: [136, `When you set the camera, ${DATE}. The first photo may be much later.`],
  end: [136, `When you fetched it, or when it stopped, ${DATE}.`],
  latitude: [82, "In degrees, as 45.1234 or 45°07'24\"N."],
  longitude: [84, "In degrees, as -3.5 or 3.5 W."],
  "time zone": [118, "As Europe/Zagreb or UTC+01:00. Sun time and Camtrap DP need it."],
  "clock shift": [86, "What to add to a wrong clock, as +1y, -2d3h or +90 min."],
  camera: [100, "The camera's own name or serial number."],
  "camera time": [150, "What the camera's clock showed at the true time."],
  "true time": [150, "What your watch showed at the camera time. This corrects the clock."],
  "clock zone": [118, "The zone that the camera was set to, if it is not the time zone."],
  deployment: [140, "The deployment's own name, as in a Camtrap DP."],
  easting: [90, "Metres east. With the UTM zone, it is saved as latitude and longitude."],
  northing: [90, "Metres north. With the UTM zone, it is saved as latitude and longitude."],
  "utm zone": [90, "As 33 north, 33T or EPSG:32633."],
};
const OUTAGE = /^Problem(\d)_(from|to)$/;

export function column(heading) {
  const [, number, side] = OUTAGE.exec(heading) ?? [];
  if (side) {
    const help = "A time in which the camera did not work. A date means the whole day.";
    return { title: `Outage ${number > 1 ? `${number} ` : ""}${side}`, widthPx: 104, help };
  }
  if (!Object.hasOwn(KNOWN, heading)) {
    return { title: heading, widthPx: 110, help: "Your own column. Occupancy can depend on it." };
  }
  const [widthPx, help] = KNOWN[heading];
  return { title: heading[0].toUpperCase() + heading.slice(1), widthPx, help };
}

/** Whether the column tells of one visit or one setting of the clock, and not of the place. */
export const isOfOneVisit = (heading) =>
  OUTAGE.test(heading) ||
  ["start", "end", "clock shift", "camera time", "true time", "deployment"].includes(heading);

/** The sets of columns that can be added besides a covariate, by what they are for. */
export function furtherColumns(headings) {
  const number = 1 + headings.filter((each) => OUTAGE.exec(each)?.[2] === "from").length;
  return {
    ...(number <= 9 && { "Another outage": [`Problem${number}_from`, `Problem${number}_to`] }),
    "The camera's name or serial number": ["camera"],
    "Positions in UTM or another grid": ["easting", "northing", "utm zone"],
    "A clock's time beside the true time": ["camera time", "true time"],
    "The zone that the clock was set to": ["clock zone"],
  };
}

const key = (text) => text.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, "");

/** The one of `headings` that a person means by `text`, if any. */
export const headingFor = (text, headings) =>
  headings.find((each) => [each, column(each).title].map(key).includes(key(text)));
