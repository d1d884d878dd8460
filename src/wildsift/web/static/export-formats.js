// The formats of the Export screen. `asks` names the parts of the form that one needs.

const SHARED = ["people", "places"];

export const FORMATS = {
  xlsx: {
    name: "Excel workbook",
    text: "A row for each photo, with its time, camera, verdict and name. Guesses are marked as guesses.",
    asks: ["people"],
  },
  csv: { name: "CSV table", text: "The same rows, for R, Python or a database.", asks: ["people"] },
  camtrapr: {
    name: "camtrapR record table",
    text: "A row for each independent event, for camtrapR and other R packages.",
    asks: ["people", "undated"],
  },
  "camtrap-dp": {
    name: "Camtrap DP",
    text: "The standard package for sharing a study, as with GBIF or Agouti.",
    asks: [...SHARED, "description", "undated"],
  },
  folders: {
    name: "Photos sorted into folders",
    text: "A copy of every photo, under its species, or under empty, unsure or people.",
    asks: [...SHARED, "link"],
  },
  megadetector: {
    name: "Timelapse",
    text: "Boxes and names as MegaDetector JSON, to load into Timelapse as recognitions.",
    asks: ["people"],
  },
  labels: {
    name: "Your labels",
    text: "Only what people said, with no guesses. A backup, or for merging with a colleague's.",
    asks: ["people"],
  },
  deployments: {
    name: "Sheet of stations",
    text: "Each camera's dates and position. Where you gave no dates, those of its photos.",
    asks: ["places"],
  },
  "coco-ct": {
    name: "COCO Camera Traps",
    text: "Names and boxes, for training a model or for sharing as a data set.",
    asks: ["people"],
  },
  secr: {
    name: "Capture histories (secr)",
    text: "Where and when each named individual was seen, for density in R.",
    asks: ["places"],
  },
  "patch-maps": {
    name: "Patch maps",
    text: "Pictures of where a patch model saw animals. Only if you trained one.",
    asks: [],
  },
};

export const SAMPLING_DESIGNS = {
  "": "Choose…",
  systematicRandom: "On a regular grid",
  simpleRandom: "At random places",
  clusteredRandom: "In clusters, placed at random",
  targeted: "Where the target species is likely",
  experimental: "To compare treatments",
  opportunistic: "Wherever it suited",
};

export const GRIDS = {
  0.01: "0.01°, about 1 km",
  0.1: "0.1°, about 11 km",
  0.5: "0.5°, about 55 km",
  1: "1°, about 110 km",
};
