// The commands and the page share their messages. Here options go by their names on the page.

const IN_THE_APP = [
  [/(Warning|Note): /g, ""],
  [/Choose one season with `[^`]*`/, "Choose one season with From and To"],
  [/until `wildsift answers --records verified`/, "until you change “What counts as a record”"],
  [/\(`import deployments`\)/g, "(see Stations)"],
  [/ \(--(contributor|sampling-design) [^)]*\)/g, ""],
  [/\(--skip-undated leaves them out\)/, "(or tick “Leave out files with no time”)"],
  [/\(see --taxa\)/, "(give them under Species)"],
  [/\(give some with [^)]*\)/, "(give some in review, or import them)"],
  [/until you give --sensitive none/, "until you untick them here"],
  [/--sensitive none/g, "untick the species"],
  [/an earlier --sensitive hides/, "is hidden"],
  [/add --publish/g, "tick “Withhold photos of people”"],
  [/leave out --publish/g, "untick “Withhold photos of people”"],
  [/(give --out|choose) (a new|another) (--out|folder|name)/g, "choose another folder"],
  [/check --sensitive against/, "check it against"],
  [/with --tags( GROUP)?/g, "under “Group of tags”"],
  [/add --folders/g, "tick “The folders' names are the labels”"],
  [/(name a )--detector/, "$1detector"],
  [/--from/g, "From"],
  [/--to\b/g, "To"],
  [/--(gap|crs|time-zone|min-effort|occasion-days)\b/g, (_, name) => name.replace("-", " ")],
  [/leave out --species, or first run `wildsift labels rename[^`]*`/, "rename that under Species"],
  [/`wildsift import labels` it/g, "import it under Export"],
  [/run `wildsift import labels "[^`]*`/g, "import it under Export"],
  [/let `wildsift run` finish/, "let the run finish"],
  [/`wildsift labels list`/g, "the list under Species"],
  [/`wildsift identify`/g, "Compare coats"],
  [/run the same command again/g, "try again"],
  [/`/g, ""],
];

export const inAppWords = (text) =>
  IN_THE_APP.reduce((said, [pattern, words]) => said.replace(pattern, words), text);
