// The users' text reaches the page only as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const PAGE = 100, BINS = 25, PLOT = { left: 40, right: 350, top: 10, bottom: 165 };
const SIDES = Object.entries({ src: "Source", mt: "Translation" }).filter(([side]) => !data.lines || side in data.lines[0]);
const METRICS = [
  { pearson: "Pearson", spearman: "Spearman", mae: "MAE", rmse: "RMSE" },
  { mcc: "MCC", f1_ok: "F1-OK", f1_bad: "F1-BAD" },
];
const title = (name) => data.outputs[name].title;
const higherIsBetter = (name) => data.outputs[name].higherIsBetter;
const count = (number) => number.toLocaleString("en");
const joined = (pieces) => pieces.map((piece) => (typeof piece === "string" ? piece : piece[0])).join("");
const names = Object.keys(data.scores), allLines = data.reviews ?? data.lines;
// A score out of 100 needs fewer decimals.
const isOutOf100 = (name) => data.outputs[name].top >= 100;
const fixed = (name, score, decimals) => score.toFixed(isOutOf100(name) ? 1 : decimals);
const showsErrors = () => data.reviews && byId("marks").value === "errors";
const hasTags = (test) => (data.lines ?? []).slice(0, PAGE).some((line) => Object.values(line).flat().some(test));
let chosen = [], searchable;

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function draw(svg, tag, attributes, text = "") {
  const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function range(name, values) {
  const low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  if (data.outputs[name].isShare) return [Math.min(Math.floor(low), 0), Math.max(Math.ceil(high), data.outputs[name].top)];
  return [Math.floor(low * 2) / 2, Math.floor(high * 2 + 1) / 2];
}

// Draws the axes, and returns the functions from values to places.
function axes(svg, xRange, yRange, xLabel, yLabel) {
  const { left, right, top, bottom } = PLOT;
  const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
  const x = scale(xRange, left, right), y = scale(yRange, bottom, top);
  svg.replaceChildren();
  draw(svg, "path", { class: "axis", d: `M${left} ${top}V${bottom}H${right}` });
  for (const value of [...xRange, (xRange[0] + xRange[1]) / 2])
    draw(svg, "text", { x: x(value), y: bottom + 14, "text-anchor": "middle" }, value);
  for (const value of yRange) draw(svg, "text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, value);
  draw(svg, "text", { x: (left + right) / 2, y: bottom + 30, "text-anchor": "middle" }, xLabel);
  draw(svg, "text", { transform: `translate(26 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, yLabel);
  return [x, y];
}

function drawHistogram(name) {
  const scores = data.scores[name], [low, high] = range(name, scores), step = (high - low) / BINS;
  const bin = (score) => Math.min(Math.floor((score - low) / step), BINS - 1);
  const all = Array(BINS).fill(0), shown = Array(BINS).fill(0), svg = byId("histogram");
  for (const score of scores) all[bin(score)]++;
  for (const line of chosen) shown[bin(scores[line])]++;
  const [x, y] = axes(svg, [low, high], [0, Math.max(...all)], title(name), "lines");
  for (const [counts, className] of [[all, "out"], [shown, "in"]])
    counts.forEach((lines, i) => {
      const place = { x: x(low + i * step) + 0.5, y: y(lines), width: x(low + step) - x(low) - 1, height: y(0) - y(lines) };
      draw(draw(svg, "rect", { class: className, ...place }), "title", {}, `${count(lines)} lines`);
    });
}

function drawScatter(name) {
  const gold = data.gold?.[name], scores = data.scores[name], svg = byId("scatter");
  byId("scatter-figure").hidden = !gold;
  if (!gold) return;
  const both = range(name, gold.concat(scores));
  const [x, y] = axes(svg, both, both, `gold ${title(name)}`, "predicted");
  draw(svg, "path", { class: "axis", "stroke-dasharray": 3, d: `M${x(both[0])} ${y(both[0])}L${x(both[1])} ${y(both[1])}` });
  const dots = new Set(gold.map((value, i) => `M${Math.round(x(value))} ${Math.round(y(scores[i]))}h0`));
  draw(svg, "path", { class: "dots", d: [...dots].join("") });
}

function showMetrics() {
  for (const names of METRICS) {
    const keys = Object.keys(names), rows = Object.entries(data.metrics ?? {}).filter(([, found]) => keys[0] in found);
    if (!rows.length) continue;
    const table = add(byId("metrics"), "table"), head = add(table, "tr"), [first, ...others] = Object.values(names);
    for (const text of ["", `${first} [95% interval]`, ...others]) add(head, "th", text);
    for (const [output, found] of rows) {
      const row = add(table, "tr"), cells = keys.map((key) => found[key].toFixed(3));
      cells[0] += ` [${found.interval.map((end) => end.toFixed(2)).join(", ")}]`;
      add(row, "th", title(output));
      for (const text of cells) add(row, "td", text);
    }
  }
}

function addPiece(parent, [text, percent, bad], gold) {
  const span = add(parent, "span", text, [!text && "gap", bad && "bad", gold && "gold"].filter(Boolean).join(" "));
  span.style.setProperty("--p", percent / 100);
  span.title = `${percent}% ${text ? "BAD" : "that words are missing here"}`;
}

function addSide(row, side, line) {
  const cell = add(row, "td", "", `text ${side}`);
  cell.lang = "";
  if (showsErrors()) addMarkedText(cell, data.reviews[line][side]);
  else addTaggedText(cell, side, line);
  cell.classList.toggle("tibetan", /\p{Script=Tibetan}/u.test(cell.textContent));
}

function addTaggedText(cell, side, line) {
  const seen = { [side]: 0, gaps: 0 };
  cell.dir = "auto";
  for (const piece of data.lines[line][side]) {
    if (typeof piece === "string") {
      cell.append(piece);
      continue;
    }
    const output = piece[0] ? side : "gaps", place = seen[output]++;
    const gold = data.goldTags?.[output]?.[line][place] === "1";
    if (piece[0] || piece[2] || gold) addPiece(cell, piece, gold);
  }
}

function showMore() {
  const body = byId("lines").tBodies[0];
  for (const line of chosen.slice(body.rows.length, body.rows.length + PAGE)) {
    const row = add(body, "tr");
    if (data.reviews) addPlace(row, data.reviews[line]);
    else add(row, "td", line + 1, "number");
    for (const [name, scores] of Object.entries(data.scores)) {
      const cell = add(row, "td", fixed(name, scores[line], 2), "number");
      if (data.gold?.[name]) add(cell, "small", `gold ${fixed(name, data.gold[name][line], 2)}`);
    }
    for (const [side] of SIDES) addSide(row, side, line);
    if (data.reviews) addReasons(row, data.reviews[line]);
  }
  byId("more").hidden = body.rows.length >= chosen.length;
}

function searchText(line) {
  const sides = SIDES.map(([side]) => joined(line[side]));
  return [...sides, line.id ?? "", line.reasons ?? ""].join("\n").toLowerCase();
}

function choose() {
  const name = byId("by").value, scores = data.scores[name], worse = name && higherIsBetter(name) ? -1 : 1;
  const threshold = byId("threshold").valueAsNumber, order = Number(byId("order").value);
  const query = byId("search").value.trim().toLowerCase();
  if (query) searchable ??= allLines.map(searchText);
  const badness = (line) => worse * (scores?.[line] ?? 0);
  // A verdict comes before the score that it rests on, which is the first.
  const gravities = data.reviews && name === (names[0] ?? "") ? data.reviews.map(gravity) : null;
  chosen = [...allLines.keys()]
    .filter((line) => !(badness(line) < worse * threshold) && (!query || searchable[line].includes(query)))
    .filter(passesFilters())
    .sort((a, b) => order * ((gravities && gravities[b] - gravities[a]) || badness(b) - badness(a)));
  byId("count").textContent = `${count(chosen.length)} of ${count(allLines.length)} ${data.reviews ? "segments" : "lines"}`;
  byId("lines").tBodies[0].replaceChildren();
  showMore();
  if (name) drawHistogram(name);
}

function changeScore() {
  const name = byId("by").value, [low, high] = range(name, data.scores[name]);
  byId("direction").textContent = higherIsBetter(name) ? "at most" : "at least";
  const step = isOutOf100(name) ? 1 : 0.01;
  for (const id of ["slider", "threshold"]) Object.assign(byId(id), { min: low, max: high, step, value: higherIsBetter(name) ? high : low });
  drawScatter(name);
  choose();
}

function showLegend() {
  const legend = byId("legend");
  legend.replaceChildren();
  if (showsErrors() || !hasTags(Array.isArray)) return;
  addPiece(legend, ["BAD", 30, 1]);
  legend.append(" words are ");
  addPiece(legend, ["darker", 90, 1]);
  legend.append(" the likelier the error. ");
  if (hasTags((piece) => piece[0] === "")) {
    addPiece(legend, ["", 60, 1]);
    legend.append(" Words are missing here. ");
  }
  if (Object.keys(data.goldTags ?? {}).length) add(legend, "span", "BAD in the gold labels.", "gold");
}

const mean = (name) => fixed(name, data.scores[name].reduce((a, b) => a + b) / allLines.length, 3);
const means = names.map((name) => `Mean ${title(name)} ${mean(name)}; ${higherIsBetter(name) ? "higher" : "lower"} is better.`);
byId("summary").textContent = means.join(" ");
for (const name of names) add(byId("by"), "option", title(name)).value = name;
if (data.reviews) startReview();
const headings = [...names.map(title), ...SIDES.map(([, name]) => name)];
for (const text of data.reviews ? ["Id", ...(hasVerdicts ? ["Verdict"] : []), ...headings, "Reasons"] : ["Line", ...headings])
  add(byId("lines").rows[0], "th", text);
for (const [from, to] of [["slider", "threshold"], ["threshold", "slider"]])
  byId(from).addEventListener("input", () => {
    byId(to).value = byId(from).value;
    choose();
  });
for (const id of ["order", "search"]) byId(id).addEventListener("input", choose);
byId("by").addEventListener("input", changeScore);
byId("more").addEventListener("click", showMore);
new IntersectionObserver((entries) => entries.at(-1).isIntersecting && showMore(), { rootMargin: "400px" }).observe(byId("more"));
showMetrics();
showLegend();
for (const part of [byId("figures"), byId("by").parentElement, byId("slider").parentElement]) part.hidden = !names.length;
if (names.length) changeScore();
else choose();
