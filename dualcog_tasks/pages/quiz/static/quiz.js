// The way through the quiz. An item's form has `media` and `controls` (elements), `answer()`, `lacks()` and `key(event)`.

import { clearError, element, fill, getJson, postJson, showError } from "/shared/page.js";
import { imageForm } from "/image-form.js";
import { behaviorForm, visibilityForm } from "/video-forms.js";

const FORMS = { image: imageForm, behavior: behaviorForm, visibility: visibilityForm };
const SCREENS = ["welcome", "paused", "finished", "loading", "item"];
const IDLE_MS = 5 * 60_000; // after so long without a key or a move, someone else may have sat down
const byId = (id) => document.getElementById(id);

let progress = await getJson("/api/progress");
let screen = null;
let current = null; // the item on show: its number, its form, and the answer as it was loaded
let busy = false;
let lastInputAt = Date.now();
const clock = { spentMs: 0, since: null };
const otherTabs = new BroadcastChannel("quiz");

const itemUrl = (number) => `/api/${progress.quiz_id}/items/${number}`;
const firstOpen = () => progress.states.indexOf("open") + 1 || progress.states.length + 1;
const isAsking = () => screen === "welcome" || screen === "paused"; // nobody has yet said that the quiz is theirs
const isChanged = () => current !== null && JSON.stringify(current.form.answer()) !== current.loaded;

/** The clock runs only while an item is in sight. */
function tick() {
  const now = performance.now();
  if (clock.since !== null) clock.spentMs += now - clock.since;
  clock.since = screen === "item" && !document.hidden ? now : null;
}

function show(name) {
  screen = name;
  for (const id of SCREENS) byId(id).hidden = id !== name;
  byId("pause").disabled = name !== "item";
  byId("person").hidden = name === "item" || name === "loading";
  // Resume never has the focus, so that a newcomer's Enter cannot open another person's answers.
  byId({ item: "question", welcome: "start", paused: "own-name" }[name])?.focus({ preventScroll: true });
  document.querySelector("video")?.pause();
  tick();
  const { states } = progress;
  const count = (wanted) => states.filter((state) => state === wanted).length;
  for (const place of document.querySelectorAll("#name, [data-name]")) fill(place, progress.name);
  const last = progress.saved_at ? `, the last on ${new Date(progress.saved_at).toLocaleString()}` : "";
  fill(byId("so-far"), `${states.length - count("open")} of ${states.length} items are done${last}.`);
  fill(byId("count"), `${states.length - count("open")} of ${states.length} done`);
  fill(byId("tally"), `${count("answered")} answered and ${count("skipped")} skipped. Everything is saved.`);
  fill(byId("steps"), states.map((state, index) => step(state, index + 1)));
  byId("steps").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
}

function step(state, number) {
  const attributes = {
    type: "button",
    class: state,
    title: `Item ${number}: ${state}`,
    disabled: isAsking() || number > firstOpen(),
    "aria-current": number === current?.number && "step",
    onclick: () => leaveFor(number),
  };
  return element("button", attributes, number);
}

async function load(number) {
  current = null;
  if (number > progress.states.length) return show("finished");
  show("loading");
  const view = await getJson(itemUrl(number));
  if (screen !== "loading") return; // another tab took over meanwhile
  const form = FORMS[view.kind](view, (file) => `${itemUrl(number)}/files/${file}`, showStatus);
  current = { number, form, loaded: JSON.stringify(form.answer()) };
  const text = (part) => part.trim() && element("p", { class: "text" }, part.trim());
  fill(byId("system"), view.system.trim());
  fill(byId("heading"), `Question ${number} of ${progress.states.length}`);
  fill(byId("prompt"), text(view.before_options), form.controls, text(view.after_options));
  fill(byId("media"), form.media);
  for (const hint of document.querySelectorAll("[data-kinds]")) hint.hidden = !hint.dataset.kinds.includes(view.kind);
  byId("back").disabled = number === 1;
  clock.spentMs = 0;
  showStatus();
  show("item");
  byId("question").scrollTop = byId("media").scrollTop = 0;
}

function showStatus() {
  if (!current) return;
  const state = progress.states[current.number - 1];
  const saved = state !== "open" && !isChanged();
  const stored = state === "skipped" ? "Skipped" : "Saved";
  fill(byId("status"), saved ? stored : (current.form.lacks() ?? "Not saved yet"));
}

/** One request at a time, so that a double click cannot answer the next item too. */
async function alone(work) {
  if (busy) return;
  busy = true;
  try {
    await work();
  } finally {
    busy = false;
  }
}

function leaveFor(number) {
  if (number < 1 || number > firstOpen()) return;
  alone(async () => {
    if (isChanged() && !confirm("Leave this item without saving your changes?")) return;
    if (screen === "finished" && !confirm(`This shows an answer of "${progress.name}". Did you give it?`)) return;
    clearError();
    await load(number);
  });
}

/** Take the server's progress, and forget the item on show if another tab has saved or handed over since. */
function adopt(latest) {
  if (JSON.stringify(latest) === JSON.stringify(progress)) return;
  progress = latest;
  current = null;
  for (const id of ["prompt", "media", "status"]) fill(byId(id));
}

/** Show no answer until the person has said whose quiz this is. */
function askWho() {
  show(firstOpen() === 1 && !current ? "welcome" : "paused");
}

/** Start or resume, unless the quiz has changed hands or gone on since this tab asked. */
function enter() {
  alone(async () => {
    const asked = progress;
    adopt(await getJson("/api/progress"));
    if (progress !== asked) return askWho();
    otherTabs.postMessage("entered");
    clearError();
    if (current) show("item");
    else await load(firstOpen());
  });
}

function handOver(event) {
  event.preventDefault();
  alone(async () => {
    adopt(await postJson("/api/person", { name: byId("own-name").value }));
    byId("person").reset();
    otherTabs.postMessage("handed over");
    askWho();
  });
}

function pauseIfIdle() {
  if (screen === "item" && Date.now() - lastInputAt > IDLE_MS) show("paused");
}

function send(answer) {
  alone(async () => {
    tick();
    progress = await postJson(itemUrl(current.number), { answer, seconds: clock.spentMs / 1000 });
    await load(firstOpen());
  });
}

function save() {
  const lack = current.form.lacks();
  if (lack) showError(`Not saved. ${lack}.`);
  else send(current.form.answer());
}

function skip() {
  if (confirm("Skip this item? It counts as wrong, unless you come back and answer it.")) send(null);
}

function onKey(event) {
  const typesBracket = "[]".includes(event.key); // many keyboards need AltGr or Option for these
  if ((event.ctrlKey || event.altKey || event.metaKey) && !typesBracket) return;
  const { target, key } = event;
  if (target.closest("#person") || (target.matches("button") && (key === "Enter" || key === " "))) return;
  const typing = target.matches("input[type=number]");
  if (key === "Enter") {
    const button = { welcome: "start", item: "save" }[screen];
    if (button && !event.repeat) byId(button).click();
  } else if (screen !== "item" || typing) return;
  else if (key === "PageUp" || key === "PageDown") leaveFor(current.number + (key === "PageUp" ? -1 : 1));
  else if (!current.form.key(event)) return;
  event.preventDefault();
}

const actions = {
  start: enter,
  pause: () => show("paused"),
  resume: enter,
  back: () => leaveFor(current.number - 1),
  save,
  skip,
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("person").addEventListener("submit", handOver);
// One tab at a time shows answers.
otherTabs.addEventListener("message", async () => {
  if (!isAsking()) show("paused");
  adopt(await getJson("/api/progress"));
  askWho();
});
for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) {
  addEventListener(type, () => {
    pauseIfIdle(); // no timer runs while the computer sleeps
    lastInputAt = Date.now();
  }, { capture: true, passive: true });
}
setInterval(pauseIfIdle, 1000);
addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", tick);
addEventListener("beforeunload", (event) => isChanged() && event.preventDefault());
// Errors of pictures and clips do not bubble. Unnoticed, one would pass for a hard item.
byId("media").addEventListener("error", ({ target }) => {
  showError(target.matches("video")
    ? "The clip did not play. Reload the page; if this browser lacks its codec, use another, or --video frames."
    : "A picture did not load. Reload the page before you answer.");
}, true);

askWho();
