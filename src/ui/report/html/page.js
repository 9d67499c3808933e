// What shows, and how the address, the keys and the buttons change it.

/** @type {Record<State, string>} */
const sayings = {
  same: "Same as recorded",
  differs: "Differs",
  known: "Still differs, as an earlier step reported",
  omitted: "Differs. The later differences of this recording were left out of its list",
  unchecked: "Not compared: the screen was still changing",
  unreached: "The run did not get this far",
  recorded: "As recorded",
};
/** @type {Record<Sign, {symbol: string, tone: string}>} */
const signs = {
  removed: { symbol: "−", tone: "differs" },
  added: { symbol: "+", tone: "same" },
  changed: { symbol: "~", tone: "" },
  context: { symbol: " ", tone: "recorded" },
};
/** The strip has this many steps on each side of the one that shows. */
const stripReach = 100;
const mostCostBars = 100;

/** The place of the open recording, and of the step that shows. */
let opened = -1, at = 0;
/** @type {Walk} */
let walk = { rows: [], steps: [], differences: [], cost: null, last_with_text: 0, left_out: 0, problem: null };

/** The kept step that is this one, or the first after it. @param {number} number */
function placeOf(number) {
  const place = walk.steps.findIndex((step) => step.number >= number);
  return place < 0 ? walk.steps.length - 1 : place;
}

/** @param {number} direction */
function nextDifference(direction) {
  const places = walk.differences.map(({ step }) => placeOf(step));
  return direction > 0 ? places.find((place) => place > at) : places.findLast((place) => place < at);
}

/** Whatever a difference is about, it has lines that spell it out. @param {Finding} finding */
function detailCard({ kind, subject, message, lines }) {
  return lines.length > 0 && card(kind, make("h3", "", subject ?? message),
    ...lines.map(({ sign, text }) => make("code", signs[sign].tone, `${signs[sign].symbol} ${text}`)));
}

/** @param {number} place */
function showStep(place) {
  const { steps, rows } = walk;
  at = Math.max(0, Math.min(steps.length - 1, place));
  const step = steps[at];
  const found = walk.differences.filter((difference) => difference.step === step?.number);
  fill("details", ...found.map(detailCard));
  if (!step) return;
  const total = Math.max(overview.recordings[opened].steps, steps[steps.length - 1].number);

  $("finding").className = step.state;
  fill("messages", ...(found.length > 0 ? found.map(({ message }) => message) : [sayings[step.state]]).map((text) => make("div", "", text)));
  fill("place", `Step ${step.number} of ${total}${step.name ? ` (${step.name})` : ""}, at ${step.time}, `,
    ...(step.keys ? ["after ", make("code", "", step.keys)] : ["before any key"]));
  showChangedRows(rows, step, firstPairs);
  const pictures = steps.some(({ actual }) => actual) ? [step.expected, step.actual] : [step.expected];
  fillPair($("screens"), rows, pictures, (picture) => `${picture.cols}×${picture.rows.length}`, 0);
  fill("scrolled", ...found.map(({ scrolled }) =>
    scrolled && fillPair(make("div", "pair"), rows, scrolled, () => "changed lines that scrolled off", step.expected.cols)));

  Object.assign($("here").style, { left: `${100 * at / steps.length}%`, width: `${100 / steps.length}%` });
  showStrip();
  $("previous").toggleAttribute("disabled", at === 0);
  $("next").toggleAttribute("disabled", at === steps.length - 1);
  $("previous-difference").toggleAttribute("disabled", nextDifference(-1) === undefined);
  $("next-difference").toggleAttribute("disabled", nextDifference(1) === undefined);
}

function showStrip() {
  const first = Math.max(0, at - stripReach);
  const chips = walk.steps.slice(first, at + stripReach + 1).map(({ number, last, name, state }, index) => {
    const label = [last, name && `(${name})`].filter(Boolean).join(" ") || (number === 1 ? "start" : "");
    const chip = button(state, () => goToStep(first + index), make("small", "", `${number}`), label);
    return Object.assign(chip, { ariaCurrent: `${first + index === at}`, tabIndex: -1 });
  });
  fill("chips", ...chips);
  $("chips").scrollLeft = chips[at - first].offsetLeft + (chips[at - first].offsetWidth - $("chips").clientWidth) / 2;
}

function showTimeline() {
  const { steps } = walk, stretches = new DocumentFragment();
  // A few steps get a segment each; many are joined into stretches.
  const gap = steps.length <= 150 ? 1 : 0;
  for (let start = 0, end = 1; start < steps.length; start = end++) {
    if (gap === 0) while (steps[end]?.state === steps[start].state) end++;
    Object.assign(stretches.appendChild(make("i", steps[start].state)).style, {
      left: `calc(${100 * start / steps.length}% + ${gap}px)`,
      width: `calc(${100 * (end - start) / steps.length}% - ${2 * gap}px)`,
    });
  }
  fill("stretches", stretches);
  for (const key of $("states").children) {
    key.toggleAttribute("hidden", !steps.some(({ state }) => state === key.className));
  }
}

/** A pair of bars for each step, or for each run of steps where they are many. @param {[Cost, Cost]} costs */
function costCard(costs) {
  const length = costs[1].processor_ms.length, span = Math.ceil(length / mostCostBars);
  const bars = Array.from({ length: Math.ceil(length / span) }, (_, index) => costs.map(({ processor_ms }) =>
    Math.max(0, ...processor_ms.slice(index * span, (index + 1) * span).map((time) => time ?? 0))));
  // The start would dwarf the keys.
  const top = Math.max(1, ...bars.slice(bars.length > 1 ? 1 : 0).flat());
  const pairs = bars.map((times, index) => {
    const number = index * span + 1, title = `Step ${number}: ${times[0]} ms recorded, ${times[1]} ms now`;
    const pair = button("", () => {
      goToStep(placeOf(number));
      revealFinding();
    }, ...times.map((time) => {
      const bar = make("i", "");
      bar.style.height = `${Math.min(100, 100 * time / top)}%`;
      return bar;
    }));
    return Object.assign(pair, { title, ariaLabel: title, tabIndex: -1 });
  });
  const facts = costs.map(({ processor_ms: [start, ...rest], memory_mb }, side) => make("div", "cost-key", make("i", ""),
    `${side ? "Now" : "Recorded"}: ${start ?? "?"} ms to start, ${rest.map(Number).reduce((sum, time) => sum + time, 0)} ms after that`,
    memory_mb > 0 && `, ${memory_mb} MB`));
  return card(`Processor time by step, up to ${top} ms`, make("div", "cost-plot", ...pairs), make("div", "", ...facts));
}

/** @type {(recording: Recording) => Child[]} */
function cards({ hints, omitted, command, program, recordedProgram, calls, callCount }) {
  const isSameFile = recordedProgram && recordedProgram === program?.sha256;
  const facts = Object.entries({
    Command: command,
    Program: program?.path,
    "SHA-256 recorded": !isSameFile && recordedProgram,
    [isSameFile ? "SHA-256, unchanged" : "SHA-256 now"]: program?.sha256,
  }).filter(([, value]) => value);
  const jumps = walk.differences.map(({ step, kind, message }) => button("", () => {
    goToStep(placeOf(step));
    revealFinding();
  }, make("b", "", `Step ${step}`), make("span", "kind", kind), message));
  return [
    jumps.length > 0 && card(count(jumps.length + omitted, "difference"),
      omitted > 0 && make("div", "quiet", `${omitted} later ones were left out.`), ...jumps),
    hints.length > 0 && card("What to do next", ...hints.map((hint) => make("div", "", ...withCode(hint)))),
    facts.length > 0 && card("What ran", make("dl", "",
      ...facts.flatMap(([term, value]) => [make("dt", "", term), make("dd", "", make("code", "", value))]))),
    walk.cost && costCard(walk.cost),
    callCount > 0 && card(count(callCount, "probe call"), ...calls.map((call) => make("code", "", call)),
      callCount > calls.length && make("div", "quiet", `and ${callCount - calls.length} more`)),
  ];
}

/** With no step, at its first difference, or else at a screen that shows something. @type {(index: number, step?: number) => void} */
function showRecording(index, step) {
  const recording = overview.recordings[index];
  const isAnother = index !== opened;
  if (isAnother) {
    opened = index;
    walk = JSON.parse($(`walk-${index}`).textContent);
    [...$("recordings").children].forEach((entry, place) => entry.setAttribute("aria-current", `${place === index}`));
    $("recordings").children[index].scrollIntoView({ block: "nearest", inline: "nearest" });
    Object.assign($("verdict"), { className: recording.standing, textContent: recording.standing });
    fill("name", recording.title);
    fill("tally", [
      walk.steps.length > 0 && `${recording.checked} of ${count(recording.steps, "step")} checked`,
      recording.elapsed,
      recording.retried && "a mismatch showed in one run only",
      walk.left_out > 0 && `${count(walk.left_out, "step")} left out to keep this file small`,
    ].filter(Boolean).join(" · "));
    fill("notes", ...present([...recording.notes, walk.problem]).map((note) => make("div", "note error", note)));
    fill("cards", ...cards(recording));
    $("walk").hidden = walk.steps.length === 0;
    showTimeline();
  }
  showStep(placeOf(step ?? walk.differences[0]?.step ?? walk.last_with_text));
  if (isAnother) scrollTo(0, 0);
}

/** A key that is held down passes many steps, which Back should not visit one by one. */
let isKeyRepeating = false;

/** @param {"pushState" | "replaceState"} how */
function writeAddress(how) {
  const name = overview.recordings[opened].name.split("/").map(encodeURIComponent).join("/");
  const address = `#${name}/${walk.steps[at]?.number ?? 1}`;
  try {
    if (address !== location.hash) history[how](null, "", address);
  } catch {
    // Browsers limit how often the address may change. The next move writes it.
  }
}

/** @type {(name?: string) => number} */
const indexOf = (name) => overview.recordings.findIndex((recording) => recording.name === name);

function followAddress() {
  let address = location.hash.slice(1);
  try {
    address = decodeURIComponent(address);
  } catch {
    // Someone typed a name with a % in it.
  }
  const [, name, step] = /^(.*)\/(\d+)$/su.exec(address) ?? [];
  if (indexOf(name) >= 0) showRecording(indexOf(name), Number(step));
  else showRecording(Math.max(0, indexOf(address)));
  const isFound = indexOf(name) >= 0 ? walk.steps[at]?.number === Number(step) : address === "" || indexOf(address) >= 0;
  fill("bad-link", !isFound && `This page has no “${address}”, so it shows another step.`);
  writeAddress("replaceState");
}

/** Scrolls to what the step is about, unless that shows. */
function revealFinding() {
  const { top, bottom } = $("finding").getBoundingClientRect();
  if (top < 0 || bottom > innerHeight * 0.8) $("recording").scrollIntoView();
}

/** @param {number} direction */
function goToDifference(direction) {
  goToStep(nextDifference(direction));
  revealFinding();
}

/** @param {number} [place] */
function goToStep(place) {
  fill("bad-link");
  showStep(place ?? at);
  writeAddress(isKeyRepeating ? "replaceState" : "pushState");
}

/** @type {(index: number, step?: number) => void} */
function goToRecording(index, step) {
  if (!overview.recordings[index]) return;
  fill("bad-link");
  showRecording(index, step);
  writeAddress(isKeyRepeating ? "replaceState" : "pushState");
}

/** Reads the stored theme, or stores one. A sandboxed page has no storage. @param {string} [theme] */
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("tuirec-theme", theme);
    return localStorage.getItem("tuirec-theme") ?? "";
  } catch {
    return theme ?? "";
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = storedTheme(isDark ? "light" : "dark");
}

/** @type {Record<string, () => void>} */
const keys = {
  ArrowLeft: () => goToStep(at - 1),
  ArrowRight: () => goToStep(at + 1),
  Home: () => goToStep(0),
  End: () => goToStep(Infinity),
  p: () => goToDifference(-1),
  n: () => goToDifference(1),
  k: () => goToRecording(opened - 1),
  j: () => goToRecording(opened + 1),
  o: () => $("outlines").setAttribute("aria-pressed", `${!$("page").classList.toggle("bare")}`),
  w: () => $("width").setAttribute("aria-pressed", `${$("page").classList.toggle("wide")}`),
  t: switchTheme,
};

function listen() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    isKeyRepeating = event.repeat;
    keys[event.key]();
    isKeyRepeating = false;
  });
  addEventListener("hashchange", followAddress);
  // The strips are scrolled for one width. A phone's height also changes as its address bar comes and goes.
  let lastWidth = innerWidth;
  addEventListener("resize", () => {
    if (lastWidth !== innerWidth) showStep(at);
    lastWidth = innerWidth;
  });
  for (const control of document.querySelectorAll("button[data-key]")) {
    control.addEventListener("click", keys[control.getAttribute("data-key") ?? ""]);
  }
  $("timeline").addEventListener("click", (event) => {
    const { left, width } = $("timeline").getBoundingClientRect();
    goToStep(Math.floor((event.clientX - left) / width * walk.steps.length));
  });
}

function showChanges() {
  const { changes } = overview;
  $("changes").hidden = changes.length === 0;
  fill("change-count", count(changes.length, "change"));
  fill("change-list", ...changes.map(({ id, kind, summary, places, recording, step }) =>
    button("", () => {
      goToRecording(indexOf(recording), step);
      revealFinding();
    }, make("code", "quiet", id), make("span", "kind", kind), ...withCode(summary), make("b", "", `in ${places}`))));
}

function showPage() {
  const { recordings, isEntry, standing, summary } = overview;
  document.documentElement.dataset.theme = storedTheme();
  history.scrollRestoration = "manual";
  if (isEntry) fill("entry", card("Audit entry", make("pre", "", $("plain").textContent)));
  $("plain").remove();
  $("page").hidden = false;
  $("page").classList.toggle("single", recordings.length < 2);
  $("recording").hidden = recordings.length === 0;
  Object.assign($("summary"), { className: standing, textContent: summary });
  recordings.forEach((recording, index) => {
    const { title: name, gist } = recording;
    const entry = button(recording.standing, () => goToRecording(index), make("b", "", name), make("small", "", gist));
    $("recordings").append(Object.assign(entry, { title: `${name}: ${gist ?? recording.standing}` }));
  });
  showChanges();
  if (recordings.length === 0) return $("theme").addEventListener("click", switchTheme);
  listen();
  followAddress();
}

showPage();
