"use strict";
const $ = (id) => document.getElementById(id);
const overview = JSON.parse($("overview").textContent);
const [cellWidth, cellHeight] = overview.cell;
const margin = 12;
const sayings = {
  same: "Same as recorded",
  known: "Still differs, as an earlier step reported",
  unchecked: "Not compared: the screen was still changing",
  unreached: "The run did not get this far",
  recorded: "As recorded",
};
const signs = {
  removed: { symbol: "−", tone: "differs" },
  added: { symbol: "+", tone: "same" },
  changed: { symbol: "~", tone: "" },
  context: { symbol: " ", tone: "unchecked" },
};

// The open recording, its steps and rows, and the place of the step that shows.
let opened = -1, walk = null, at = 0;

// Strings become text nodes, never markup.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function button(className, onclick, ...children) {
  return Object.assign(make("button", className, ...children), { type: "button", onclick });
}

function draw(parent, tag, attributes) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

const card = (title, ...children) => make("section", "card", make("h2", "", title), ...children);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// Joins spans that stand right above each other, so that a changed column gets one outline.
function boxes(spans) {
  const all = [], reaching = new Map();
  for (const [row, start, end] of spans.filter(([, start, end]) => start < end).sort((a, b) => a[0] - b[0])) {
    let box = reaching.get(`${row} ${start} ${end}`);
    if (!box) all.push(box = { x: start * cellWidth, y: row * cellHeight, width: (end - start) * cellWidth, height: 0 });
    box.height += cellHeight;
    reaching.set(`${row + 1} ${start} ${end}`, box);
  }
  return all;
}

function screen(picture, cols, label) {
  const svg = $("screen").content.firstChild.cloneNode();
  const height = picture.rows.length * cellHeight;
  svg.setAttribute("viewBox", [-margin, -margin, cols * cellWidth + 2 * margin, height + 2 * margin].join(" "));
  svg.setAttribute("aria-label", label);
  // tuirec made this markup, and escaped the program's text in it.
  picture.rows.forEach((place, row) => {
    draw(svg, "g", { transform: `translate(0 ${row * cellHeight})` }).innerHTML = walk.rows[place];
  });
  if (picture.cursor) {
    const [row, col] = picture.cursor;
    draw(svg, "rect", { class: "cursor", ...boxes([[row, col, col + 1]])[0] });
  }
  for (const box of boxes(picture.masked)) draw(svg, "rect", { class: "masked", ...box });
  for (const name of ["halo", "changed"]) {
    for (const { x, y, width, height } of boxes(picture.changed)) {
      draw(svg, "rect", { class: name, x: x - 1.5, y: y - 1, width: width + 3, height: height + 2, rx: 2 });
    }
  }
  for (const row of new Set(picture.changed.map(([row]) => row))) {
    draw(svg, "rect", { class: "gutter", x: -margin, y: row * cellHeight, width: 5, height: cellHeight });
  }
  return svg;
}

// Both sides get one scale, so that their cells line up.
function fillPair(pair, pictures, aside, leastCols) {
  const cols = Math.max(leastCols, ...pictures.map((picture) => picture?.cols ?? 0));
  pair.style.setProperty("--natural", `${Math.max(320, cols * cellWidth + 2 * margin + 2)}px`);
  pair.classList.toggle("alone", pictures.length === 1);
  pair.replaceChildren(...pictures.map((picture, side) => {
    const label = ["Recorded", "Now"][side];
    const caption = make("figcaption", "", make("b", "", label), picture && make("span", "quiet", aside(picture)));
    const content = picture ? screen(picture, Math.max(cols, 30), label) : make("p", "", "There is no screen of this step.");
    return make("figure", ["expected", "actual"][side], caption, content);
  }));
  return pair;
}

function showStep(place) {
  const { steps } = walk;
  at = Math.max(0, Math.min(steps.length - 1, place));
  const step = steps[at];
  if (!step) return;
  const found = walk.differences.filter((difference) => difference.step === step.number);
  const total = Math.max(overview.recordings[opened].steps, steps.at(-1).number);

  $("finding").className = step.state;
  const messages = found.length ? found.map(({ message }) => message) : [sayings[step.state]];
  $("messages").replaceChildren(...messages.map((message) => make("div", "", message)));
  $("place").replaceChildren(
    `Step ${step.number} of ${total}${step.name ? ` (${step.name})` : ""}, at ${step.time}, `,
    ...(step.keys ? ["after ", make("code", "", step.keys)] : ["before any key"]),
  );
  const sides = steps.some(({ actual }) => actual) ? [step.expected, step.actual] : [step.expected];
  fillPair($("screens"), sides, ({ cols, rows }) => `${cols}×${rows.length}`, 0);
  $("extras").replaceChildren(...found.flatMap(({ scrolled, kind, subject, lines }) => [
    scrolled && fillPair(make("div", "pair"), scrolled, () => "changed lines that scrolled off", step.expected.cols),
    lines.length > 0 && card(subject ? `${kind}: ${subject}` : `${kind} difference`,
      ...lines.map(({ sign, text }) => make("code", signs[sign].tone, `${signs[sign].symbol} ${text}`))),
  ]).filter(Boolean));

  Object.assign($("here").style, { left: `${100 * at / steps.length}%`, width: `${100 / steps.length}%` });
  const first = Math.max(0, at - 25);
  const chips = steps.slice(first, at + 26).map(({ number, last, name, state }, index) => {
    const label = [last, name && `(${name})`].filter(Boolean).join(" ") || (number === 1 ? "start" : "");
    const chip = button(state, () => showStep(first + index), make("small", "", `${number}`), label);
    return Object.assign(chip, { ariaCurrent: first + index === at, tabIndex: -1 });
  });
  $("chips").replaceChildren(...chips);
  $("chips").scrollLeft = chips[at - first].offsetLeft + (chips[at - first].offsetWidth - $("chips").clientWidth) / 2;
  $("previous").disabled = at === 0;
  $("next").disabled = at === steps.length - 1;
}

// The kept step that is this one, or the first after it.
function placeOf(number) {
  const place = walk.steps.findIndex((step) => step.number >= number);
  return place < 0 ? walk.steps.length - 1 : place;
}

function showDifference(direction) {
  const places = walk.differences.map(({ step }) => placeOf(step));
  showStep((direction > 0 ? places.find((place) => place > at) : places.findLast((place) => place < at)) ?? at);
}

function drawTimeline() {
  const { steps } = walk, stretches = new DocumentFragment();
  // A few steps get a segment each; many are joined into stretches.
  const isFew = steps.length <= 150;
  for (let start = 0, end = 1; start < steps.length; start = end++) {
    while (!isFew && steps[end]?.state === steps[start].state) end++;
    Object.assign(stretches.appendChild(make("i", steps[start].state)).style, {
      left: `calc(${100 * start / steps.length}% + ${isFew ? 1 : 0}px)`,
      width: `calc(${100 * (end - start) / steps.length}% - ${isFew ? 2 : 0}px)`,
    });
  }
  $("stretches").replaceChildren(stretches);
}

function cards({ hints, omitted, command, program, recordedProgram, calls, callCount }) {
  const withCode = (text) => text.split("`").map((part, index) => index % 2 ? make("code", "", part) : part);
  const isSameFile = recordedProgram && recordedProgram === program?.sha256;
  const facts = [
    ["Command", command],
    ["Program", program?.path],
    ["SHA-256 recorded", !isSameFile && recordedProgram],
    [isSameFile ? "SHA-256, unchanged" : "SHA-256 now", program?.sha256],
  ].filter(([, value]) => value);
  const jump = ({ step, message }) => button("", () => {
    showStep(placeOf(step));
    $("name").scrollIntoView({ block: "nearest" });
  }, make("b", "", `Step ${step}`), message);
  return [
    walk.differences.length > 0 && card(count(walk.differences.length + omitted, "difference"),
      ...walk.differences.map(jump), omitted > 0 && make("div", "quiet", `and ${omitted} more`)),
    hints.length > 0 && card("What to do next", ...hints.map((hint) => make("div", "", ...withCode(hint)))),
    facts.length > 0 && card("What ran", make("dl", "",
      ...facts.flatMap(([term, value]) => [make("dt", "", term), make("dd", "", make("code", "", value))]))),
    callCount > 0 && card(count(callCount, "probe call"), ...calls.map((call) => make("code", "", call)),
      callCount > calls.length && make("div", "quiet", `and ${callCount - calls.length} more`)),
  ].filter(Boolean);
}

function openRecording(index) {
  const recording = overview.recordings[index];
  if (!recording) return;
  opened = index;
  walk = JSON.parse($(`walk-${index}`).textContent);
  [...$("recordings").children].forEach((entry, place) => entry.ariaCurrent = place === index);
  $("recordings").children[index].scrollIntoView({ block: "nearest" });
  Object.assign($("verdict"), { className: recording.verdict, textContent: recording.verdict });
  $("name").textContent = recording.name;
  $("tally").textContent = [
    recording.steps > 0 && `${recording.checked} of ${count(recording.steps, "step")} checked`,
    recording.elapsed,
    recording.retried && "matched in a second run",
    walk.left_out > 0 && `${count(walk.left_out, "step")} left out to keep this file small`,
  ].filter(Boolean).join(" · ");
  $("notes").replaceChildren(...[...recording.notes, walk.problem].filter(Boolean).map((note) => make("div", "note error", note)));
  $("cards").replaceChildren(...cards(recording));
  $("walk").hidden = walk.steps.length === 0;
  drawTimeline();
  showStep(placeOf(walk.differences[0]?.step ?? (recording.verdict === "same" ? Infinity : 1)));
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

const keys = {
  ArrowLeft: () => showStep(at - 1),
  ArrowRight: () => showStep(at + 1),
  Home: () => showStep(0),
  End: () => showStep(Infinity),
  p: () => showDifference(-1),
  n: () => showDifference(1),
  k: () => openRecording(opened - 1),
  j: () => openRecording(opened + 1),
  o: () => $("page").classList.toggle("bare"),
  w: () => $("page").classList.toggle("wide"),
  t: switchTheme,
};
addEventListener("keydown", (event) => {
  if (!walk || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});
$("previous").onclick = keys.ArrowLeft;
$("next").onclick = keys.ArrowRight;
$("theme").onclick = switchTheme;
$("timeline").onclick = (event) => {
  const { left, width } = $("timeline").getBoundingClientRect();
  showStep(Math.floor((event.clientX - left) / width * walk.steps.length));
};

if (overview.isEntry) $("entry").append(card("Audit entry", make("pre", "", $("plain").textContent)));
$("plain").remove();
$("page").hidden = false;
$("page").classList.toggle("single", overview.recordings.length < 2);
for (const recording of overview.recordings) recording.verdict ??= "recorded";
Object.assign($("summary"), { className: overview.verdict, textContent: overview.summary });
overview.recordings.forEach(({ name, verdict, gist }, index) => {
  const entry = button(verdict, () => openRecording(index), make("b", "", name), make("small", "", gist));
  $("recordings").append(Object.assign(entry, { title: `${name}: ${gist ?? verdict}` }));
});
$("recording").hidden = overview.recordings.length === 0;
openRecording(0);
