// The review's state, its two lists and its keys.
import { clearError, element, fill, getJson, postJson, showError } from "/shared/page.js";
import { landmarkView, partView } from "/stage.js";

const build = await getJson("/api/build");
const byId = (id) => document.getElementById(id);
let number = 0, landmark, part = 0; // part 0 is the landmark itself

const fields = () => [...document.querySelectorAll("form [name]")];
const unsaved = () => fields().find((field) => field.value !== field.dataset.drawn);
const nameOf = (one) => `#${encodeURIComponent(`${one.scene}/${one.id}`)}`;

// One step at a time, so that a quick key acts on what the last one led to. A failure drops the keys behind it.
// The labels cannot be changed during a step, since it ends by drawing them afresh.
let queue = Promise.resolve(), failures = 0;
const lock = (isLocked) => fields().forEach((field) => (field[field.options ? "disabled" : "readOnly"] = isLocked));
const inTurn = (step) => (...values) => {
  const before = failures;
  queue = queue.then(() => before === failures && (lock(true), step(...values))).catch((error) => {
    failures += 1;
    Promise.reject(error);
  }).finally(() => lock(false));
};

/** A step that is refused, with a warning, while typed labels are neither saved nor discarded. */
const queued = (step) => inTurn((...values) => {
  if (!unsaved()) return step(...values);
  showError("The labels that you typed are not saved. Save or discard them first.");
  lock(false);
  unsaved().focus();
});

function parts() {
  const titled = (name) => name.replace(/_(?=[^_]+(_\d+)?$)/g, ", ");
  return [
    { title: "Landmark" },
    ...landmark.flights.map((flight) => ({ name: flight.name, title: `${flight.name} flight`, flight })),
    ...landmark.items.map((item, number) => ({ name: item.name, title: titled(item.name), item, number })),
    ...landmark.left_out.map((name) => ({ name, title: titled(name) })),
  ];
}

function entry(title, detail, state, isCurrent, onclick) {
  const attributes = { type: "button", class: state, "aria-current": isCurrent && "true", onclick };
  return element("button", attributes, title, element("small", {}, [state, detail].filter(Boolean).join(" · ")));
}

function draw() {
  const stateOf = (one) => one.verdict || (one.doubt ? "waiting" : "");
  const count = (state) => build.landmarks.filter((one) => stateOf(one) === state).length;
  fill(byId("progress"), `${build.name}: ${count("keep")} kept, ${count("drop")} dropped, ${count("waiting")} waiting, ` +
    `${count("")} undecided. Build again to apply.`);
  fill(byId("landmarks"), build.landmarks.map((one, n) =>
    entry(one.description, `${one.scene} ${one.id}`, stateOf(one), n === number, () => queued(open)(n))));
  const partState = (one) => (landmark.rulings[one.item?.flight] === "reject" ? "reject" : landmark.rulings[one.name] ?? "");
  fill(byId("parts"), parts().map((one, n) =>
    entry(one.title, "", n ? partState(one) : stateOf(landmark), n === part, () => queued(show)(n))));
  const media = `/media/${landmark.key}`, clicks = clicksOn(number, part);
  fill(byId("stage"), part ? partView(landmark, parts()[part], media, clicks) : landmarkView(landmark, build.categories, media, clicks));
  fields().forEach((field) => (field.dataset.drawn = field.value));
  document.querySelectorAll("[aria-current]").forEach((node) => node.scrollIntoView({ block: "nearest" }));
}

async function open(wanted) {
  const next = Math.max(0, Math.min(build.landmarks.length - 1, wanted));
  [landmark, number, part] = [await getJson(`/api/landmarks/${build.landmarks[next].key}`), next, 0];
  history.replaceState(null, "", nameOf(landmark));
  draw();
}

function show(wanted) {
  part = Math.max(0, Math.min(parts().length - 1, wanted));
  draw();
}

async function change(decision) {
  build.landmarks[number] = landmark = await postJson(`/api/landmarks/${landmark.key}`, decision);
  draw();
}

/** Keep or drop the landmark and move on or, without a value, undo its last verdict, front or labels. */
async function verdict(value) {
  await change(value ? { verdict: value } : { undo: true });
  if (value) await open(number + 1);
}

/** Rule on the flight or item and move on. Where that ruling is not offered, only move on. */
async function ruling(value) {
  if (!part) return;
  const { name } = parts()[part];
  if (!landmark.bars[name][value]) await change({ part: name, ruling: value });
  if (value) show(part + 1);
}

const front = (place) => part || change({ front: landmark.ring[place].side });
const discard = inTurn(() => (clearError(), draw()));

function nextUndecided() {
  const order = build.landmarks.map((_, step) => (number + 1 + step) % build.landmarks.length);
  return open(order.find((n) => !build.landmarks[n].verdict) ?? number);
}

/** The actions of the pane that shows this landmark and part. Each does nothing once the page has moved on. */
function clicksOn(shownNumber, shownPart) {
  const here = (step) => (value) => number === shownNumber && part === shownPart && step(value);
  return {
    verdict: queued(here(verdict)), ruling: queued(here(ruling)), front: queued(here(front)),
    labels: inTurn(here((labels) => change({ labels }))), discard,
  };
}

const KEYS = {
  arrowright: queued(() => open(number + 1)), arrowleft: queued(() => open(number - 1)),
  arrowdown: queued(() => show(part + 1)), arrowup: queued(() => show(part - 1)),
  n: queued(nextUndecided),
  k: queued(() => verdict("keep")), d: queued(() => verdict("drop")),
  a: queued(() => ruling("approve")), r: queued(() => ruling("reject")),
  u: queued(() => (part ? ruling("") : verdict(""))),
  e: inTurn(() => (part && show(0), document.querySelector("[name=description]").select())),
  ...Object.fromEntries([0, 1, 2, 3, 4, 5, 6, 7].map((place) => [place + 1, queued(() => front(place))])),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(), clip = document.querySelector("video");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "escape" && fields().length) return discard();
  if (event.target.closest("form")) return;
  if (key === " " && clip && event.target === document.body) clip.paused ? clip.play().catch(() => {}) : clip.pause();
  else if (!Object.hasOwn(KEYS, key)) return;
  else if (!event.repeat || key.startsWith("arrow")) KEYS[key](); // a held key must not drop a whole build
  event.preventDefault();
});

addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());

queued(open)(build.landmarks.findIndex((one) => nameOf(one) === location.hash));
