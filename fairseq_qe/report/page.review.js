"use strict";
// The reviewer's part of the page, for lines that have errors and verdicts. page.js follows, and starts it.
const VERDICTS = ["reject", "review", "pass"], SEVERITIES = ["critical", "major", "minor"];
const HELD_BACK = "reject or review";
const CODE = /(<[^<>]*>|\{[\w:.]*\}|%(?:\([^()]*\))?[\d$.]*[a-z@])/g;
// For each filter, the values that a line has.
const FILTERS = {
  verdict: ({ verdict }) => (verdict ? [verdict, ...(verdict === "pass" ? [] : [HELD_BACK])] : []),
  kind: ({ errors }) => [...new Set(errors.map((error) => error.kind))],
  file: ({ file }) => (file ? [file] : []),
  langs: ({ langs }) => (langs ? [langs] : []),
};
const severalValues = new Set();
const anyReviewHas = (name) => data.reviews.some((review) => name in review);
let hasVerdicts;

function countValues(name) {
  const counts = new Map();
  for (const review of data.reviews) for (const value of FILTERS[name](review)) counts.set(value, (counts.get(value) ?? 0) + 1);
  const order = [HELD_BACK, ...VERDICTS];
  return [...counts].sort(([a], [b]) => (name === "verdict" ? order.indexOf(a) - order.indexOf(b) : a.localeCompare(b)));
}

function passesFilters() {
  const set = Object.keys(FILTERS).map((name) => [name, byId(name).value]).filter(([, value]) => value);
  return (line) => set.every(([name, value]) => FILTERS[name](data.reviews[line]).includes(value));
}

// Higher is worse: first by the verdict, and where there is no score, then by the errors.
function gravity({ verdict, errors }) {
  const ofErrors = errors.reduce((sum, error) => sum + 10 ** -SEVERITIES.indexOf(error.severity), 0);
  return -VERDICTS.indexOf(verdict) + (names.length ? 0 : ofErrors / (1 + ofErrors));
}

// A line may start with a tag or a Latin name, so its first letter does not show its direction.
function direction(text) {
  const letters = text.replace(CODE, "").replace(/\P{L}/gu, "");
  const leftward = letters.replace(/[^\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu, "");
  return 4 * leftward.length > letters.length ? "rtl" : "ltr";
}

// Tags and placeholders keep their own order in a line that runs from right to left.
function addKeepingCode(parent, text) {
  text.split(CODE).forEach((part, i) => (i % 2 ? (add(parent, "bdi", part).dir = "ltr") : parent.append(part)));
  return parent;
}

function addMarkedText(cell, pieces) {
  cell.dir = direction(joined(pieces));
  for (const piece of pieces) {
    if (typeof piece === "string") addKeepingCode(cell, piece);
    else addKeepingCode(add(cell, "mark", "", piece[1]), piece[0]).title = piece[1];
  }
}

function addPlace(row, review) {
  const cell = add(row, "td", "", "place");
  add(cell, "bdi", review.id, "id");
  for (const name of ["file", "langs"]) if (severalValues.has(name)) add(cell, "small", review[name] ?? "");
  if (hasVerdicts) add(add(row, "td"), "span", review.verdict, `verdict ${review.verdict}`);
}

function addReasons(row, review) {
  const list = add(add(row, "td", "", "reasons"), "ul");
  for (const error of review.errors) {
    const item = add(list, "li");
    add(item, "mark", `${error.severity} ${error.kind}`, error.severity);
    if (error.quote) {
      item.append(error.side === "src" ? " in the source at " : " at ");
      addKeepingCode(add(add(item, "q"), "bdi"), error.quote);
    }
    item.append(`: ${error.message} `);
    add(item, "small", error.id).title = "Its id, to silence it in a config file";
  }
}

function exportShown() {
  const facts = ["file", "id", "langs", "verdict"].filter(anyReviewHas);
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const rows = chosen.map((line) => {
    const review = data.reviews[line];
    const cell = (name, text) => quoted((review.guarded?.includes(name) ? "'" : "") + text);
    return [
      ...facts.map((name) => cell(name, review[name] ?? "")),
      ...names.map((name) => data.scores[name][line]),
      ...["src", "mt"].map((side) => cell(side, joined(review[side]))),
      quoted(review.reasons),
    ];
  });
  const header = [...facts, ...names, "src", "mt", "errors"].map(quoted);
  // Without the byte-order mark, Excel would not read UTF-8.
  const file = new Blob(["\ufeff", ...[header, ...rows].map((row) => `${row.join(",")}\r\n`)], { type: "text/csv" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "segments.csv" });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function startReview() {
  hasVerdicts = anyReviewHas("verdict");
  document.body.className = "reviewing";
  for (const name of Object.keys(FILTERS)) {
    const counts = countValues(name), select = byId(name);
    for (const [value, lines] of counts) add(select, "option", `${value} (${count(lines)})`).value = value;
    if (counts.length > 1) severalValues.add(name);
    select.parentElement.hidden = !counts.length;
    select.addEventListener("input", choose);
  }
  const verdicts = countValues("verdict").filter(([verdict]) => verdict !== HELD_BACK);
  if (hasVerdicts) byId("summary").prepend(`${verdicts.map(([verdict, lines]) => `${count(lines)} ${verdict}`).join(", ")}. `);
  byId("marks").parentElement.hidden = !hasTags(Array.isArray);
  byId("marks").addEventListener("input", () => (showLegend(), choose()));
  byId("export").hidden = false;
  byId("export").addEventListener("click", exportShown);
}
