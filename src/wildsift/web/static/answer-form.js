// The season and the rules by which the answers are made.

import { fill, h } from "./dom.js";
import { checkbox, field, menu, ticked } from "./forms.js";

const day = () => h("input", { type: "date", max: "9999-12-31" });
const number = (options) => h("input", { type: "number", required: true, ...options });

export class AnswerForm {
  first = day();
  last = day();
  gap = number({ min: 0, step: "any" });
  occasion = number({ min: 1 });
  records = menu({
    verified: "Yours, and guesses that the sample bore out",
    people: "Only what people named",
    score: "Every guess from a score on, unchecked",
  });
  score = number({ min: 0, max: 1, step: "any", value: 0.9 });
  scoreField = field("Least score", this.score);
  since = menu({
    "last-independent": "The last independent record",
    "last-record": "The last record",
  });
  from = menu({ study: "The study's first day", station: "Each station's first day" });
  effort = h("input", { type: "number", min: 0, step: "any", placeholder: "automatic" });
  covariates = h("div.row");
  submit = h("button.main", "Make the answers");
  more = h(
    "details",
    h("summary", "More options"),
    h(
      "div.fields",
      field("What counts as a record", this.records),
      this.scoreField,
      field("The gap runs from", this.since),
      field("Occasions start on", this.from),
      field("Least trap-days an occasion", this.effort),
    ),
    this.covariates,
  );
  element = h(
    "form",
    h(
      "div.fields",
      field("From", this.first, "Blank: the whole study"),
      field("To", this.last),
      field("Minutes between events", this.gap, "Closer records count once"),
      field("Days in an occasion", this.occasion, "For occupancy"),
      this.submit,
    ),
    this.more,
  );

  constructor(onSubmit) {
    this.records.onchange = () => {
      this.scoreField.hidden = this.score.disabled = this.records.value !== "score";
    };
    this.element.oninput = () => (this.isTouched = true);
    this.element.onsubmit = (event) => {
      event.preventDefault();
      onSubmit(this.question);
    };
  }

  /** Show the project's rules, unless she has begun to change them. */
  set({ rules, covariates, summary }) {
    const chosen = this.isTouched ? this.chosenCovariates : rules.covariates;
    const boxes = covariates.map((value) =>
      ticked(checkbox({ value, checked: chosen.includes(value) }), value),
    );
    fill(
      this.covariates,
      boxes.length > 1 && [h("span.soft", "Also fit occupancy on these together:"), boxes],
    );
    if (this.isTouched) return;
    const isScore = typeof rules.records === "number";
    this.first.value = summary?.first_day ?? "";
    this.last.value = summary?.last_day ?? "";
    this.gap.value = rules.gap_minutes;
    this.occasion.value = rules.occasion_days;
    this.records.value = isScore ? "score" : rules.records;
    if (isScore) this.score.value = rules.records;
    this.since.value = rules.since;
    this.from.value = rules.occasions_from;
    this.effort.value = rules.min_effort_days ?? "";
    this.records.onchange();
  }

  get chosenCovariates() {
    return [...this.covariates.querySelectorAll(":checked")].map(({ value }) => value);
  }

  get question() {
    return {
      first_day: this.first.value || null,
      last_day: this.last.value || null,
      gap_minutes: this.gap.valueAsNumber,
      occasion_days: this.occasion.valueAsNumber,
      records: this.records.value === "score" ? this.score.value : this.records.value,
      since: this.since.value,
      occasions_from: this.from.value,
      min_effort_days: this.effort.value || "auto",
      covariates: this.chosenCovariates,
    };
  }
}
