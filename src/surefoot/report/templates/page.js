// Users' text reaches the page only as text nodes and attribute values.
const words = new Intl.Collator(undefined, { numeric: true });
const SHOWN_AT_FIRST = 50;

function make(tag, attributes = {}, ...children) {
  const isDrawn = ["svg", "path", "circle"].includes(tag);
  const made = isDrawn
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat().filter((child) => child !== null));
  return made;
}

const short = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: 4 });

// A prediction and its interval along x, after any history. The labels are HTML, so they can wrap.
function chart(curve, title) {
  const past = curve.past_x ?? [];
  const isKnown = (value) => value !== null && value !== undefined;
  const xs = [...past, ...curve.x, curve.own].filter(isKnown);
  const ys = [...(curve.past_y ?? []), ...curve.lower, ...curve.upper, ...(curve.actual ?? [])];
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  const [low, high] = [Math.min(...ys.filter(isKnown)), Math.max(...ys.filter(isKnown))];
  const X = (x) => (2 + (96 * (x - left)) / (right - left || 1)).toFixed(2);
  const Y = (y) => (98 - (96 * (y - low)) / (high - low || 1)).toFixed(2);
  const points = (x, y) => x.flatMap((own, i) => (isKnown(y[i]) ? [`${X(own)} ${Y(y[i])}`] : []));
  const path = (kind, d) => make("path", { class: kind, d });
  const line = (kind, x, y) => path(kind, x.length ? `M${points(x, y).join("L")}` : "");
  const dots = (kind, y) => path(kind, points(curve.x, y).map((at) => `M${at}h0`).join(""));
  const edges = [...points(curve.x, curve.upper), ...points(curve.x, curve.lower).reverse()];
  const bars = curve.x.map((x, i) => `M${X(x)} ${Y(curve.lower[i])}V${Y(curve.upper[i])}`);
  const isJoined = curve.x.length > 1 && !curve.apart;
  const drawing = make(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": title },
    isJoined ? path("band", `M${edges.join("L")}z`) : path("bars", bars.join("")),
    line("past", past, curve.past_y),
    isJoined ? line("mean", curve.x, curve.mean) : dots("means", curve.mean),
    dots("actual", curve.actual ?? []),
    dots("flagged", curve.mean.map((y, i) => (curve.flagged[i] ? y : null))),
    isKnown(curve.own) ? path("own", `M${X(curve.own)} 0V100`) : null,
  );
  const spans = (kind, texts) => make("p", { class: kind }, texts.map((t) => make("span", {}, t)));
  const sides = spans("sides", [high, (low + high) / 2, low].map(short));
  return make("div", { class: "chart" }, sides, drawing, spans("ends", curve.labels));
}

function shapeOf({ target, shape }) {
  const bars = (dark) =>
    shape.bars.map(([height, inside], i) => (inside === dark ? `M${i} 1v-${height}h.9V1z` : ""));
  const box = { viewBox: `0 0 ${shape.bars.length} 1`, preserveAspectRatio: "none" };
  return make(
    "div",
    { class: "shape" },
    make("h3", {}, `What ${target} could be`),
    make(
      "svg",
      { ...box, role: "img", "aria-label": shape.words },
      make("path", { class: "dark", d: bars(true).join("") }),
      make("path", { d: bars(false).join("") }),
    ),
    make("p", { class: "ends" }, make("span", {}, shape.low), make("span", {}, shape.high)),
    make("p", { class: "caption" }, shape.words),
  );
}

function whyOf({ why }) {
  const row = (name, amount, share) => {
    const bar = { class: share > 0 ? "up" : "down", style: `width:${50 * Math.abs(share)}%` };
    const cell = make("td", {}, share ? make("span", bar) : null);
    return make("tr", {}, make("th", {}, name), make("td", {}, amount), cell);
  };
  const lines = [["baseline", why.baseline], ...why.lines, ["prediction", why.prediction]];
  const table = make("table", {}, lines.map((line) => row(...line)));
  return make("div", { class: "why" }, make("h3", {}, "Why this prediction"), table);
}

function whatIfOf({ target, curves }) {
  const each = curves.map((curve) => {
    const title = `What if ${curve.name} were different`;
    return make("div", {}, make("h3", {}, title), chart(curve, title));
  });
  const key = `The prediction of ${target}, and its interval. The dotted line is this row. Orange marks values that the data does not support.`;
  return make("div", { class: "what-if" }, each, make("p", { class: "caption" }, key));
}

function similarOf({ heads, lines }) {
  const rows = lines.map(([name, blamed, cells]) =>
    make(
      "tr",
      blamed ? { class: "blamed" } : {},
      make("th", {}, name + (blamed ? " (unusual)" : "")),
      cells.map((cell) => make("td", {}, cell)),
    ),
  );
  const first = make("tr", {}, make("td"), heads.map((head) => make("th", {}, head)));
  const title = heads.length > 1 ? "Most similar training rows" : "Its values";
  return make("div", { class: "comparables" }, make("h3", {}, title), make("table", {}, first, rows));
}

// A row's content is drawn when it is first opened, as there may be thousands of rows.
function fill(details) {
  if (!details?.dataset.opened) return;
  const { accounts, similar } = JSON.parse(details.dataset.opened);
  delete details.dataset.opened;
  for (const own of accounts) {
    details.append(make("div", { class: "account" }, shapeOf(own), own.why && whyOf(own)));
    if (own.curves.length) details.append(whatIfOf(own));
  }
  details.append(similarOf(similar));
}
document.addEventListener("click", (event) => fill(event.target.closest("details")));
document.addEventListener("toggle", (event) => fill(event.target), true);

const [search, filter] = ["search", "filter"].map((id) => document.getElementById(id));

// Each row is its own tbody, so that what it opens to moves with it.
function show(section) {
  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const sought = fold(search?.value ?? "").split(/[\s,]+/).filter(Boolean);
  const bodies = [...section.querySelector(".listing").tBodies];
  // Whole words win over parts, so that "north 1" does not bring "north 12" too.
  const holds = (within) => sought.every((word) => within.includes(word));
  const wordsOf = (text) => fold(text).split(/[\s,]+/);
  const all = [...document.querySelectorAll("[data-search]")];
  const isWhole = sought.length > 1 && all.some(({ dataset }) => holds(wordsOf(dataset.search)));
  const isWanted = ({ dataset }) =>
    !("search" in dataset) ||
    (holds((isWhole ? wordsOf : fold)(dataset.search)) &&
      (!filter.value || dataset.kinds.split(" ").includes(filter.value)));
  const wanted = bodies.filter(isWanted);
  const more = section.querySelector(".more");
  const shown = new Set(wanted.slice(0, more ? Number(more.value) : Infinity));
  for (const body of bodies) body.hidden = !shown.has(body);
  if (!more) return;
  more.hidden = shown.size === wanted.length;
  section.querySelector("output").textContent =
    `Showing ${shown.size} of ${wanted.length.toLocaleString("en")}` +
    (wanted.length < bodies.length ? " that match." : ".");
}

function sortBy(head) {
  const table = head.closest("table");
  const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const cell = (body) => body.rows[0].cells[head.cellIndex];
  const order = (a, b) => {
    if (!("key" in a.dataset)) return sign * words.compare(a.textContent, b.textContent);
    const [x, y] = [Number(a.dataset.key), Number(b.dataset.key)];
    return isNaN(x) - isNaN(y) || sign * (x - y); // missing values go last
  };
  table.append(...[...table.tBodies].sort((a, b) => order(cell(a), cell(b))));
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  show(table.closest("section"));
}

for (const section of document.querySelectorAll(".rows")) {
  for (const button of section.querySelectorAll(".listing > thead button")) {
    button.addEventListener("click", () => sortBy(button.parentNode));
  }
  const more = section.querySelector(".more");
  if (!more) continue;
  more.value = SHOWN_AT_FIRST;
  more.addEventListener("click", () => {
    more.value *= 4;
    show(section);
  });
  for (const control of [search, filter]) control.addEventListener("input", () => show(section));
  show(section);
}

for (const figure of document.querySelectorAll("[data-series]")) {
  const each = JSON.parse(figure.dataset.series);
  const [choice, place] = [figure.querySelector("select"), figure.querySelector(".drawn")];
  const draw = () => {
    const curve = each[choice?.selectedIndex ?? 0];
    place.replaceChildren(chart(curve, curve.name));
  };
  choice?.addEventListener("input", draw);
  draw();
}
