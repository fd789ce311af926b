// Draw a landmark's box in a few photos, and see it in all the others. Each change is saved at once.
import { clearError, element, fill, getJson, postJson, showError } from "/shared/page.js";

const footage = await getJson("/api/footage");
const byId = (id) => document.getElementById(id);
const blank = () => ({ name: "", saved_as: "", description: "", category: "", front: null, boxes: {}, views: {} });
let landmark = blank(), photo = 0, isZoomed = false, isSaved = true;

// One step at a time, so that a quick second box is added to what the first one led to.
let queue = Promise.resolve();
const queued = (step) => (...values) => { queue = queue.then(() => step(...values)).catch((error) => { Promise.reject(error); }); };

function lacking() {
  const missing = landmark.has_position ? 0 : 2 - Object.values(landmark.boxes).filter(Boolean).length;
  if (missing > 0) return missing > 1 ? "Drag a tight box around a landmark." : "Draw it in one more photo, from another side.";
  return landmark.name.trim() ? "" : "Give it a name.";
}

/** A change that the server refuses stays on the page, unsaved, so that it can be mended. */
const change = queued(async (edit) => {
  edit(landmark);
  isSaved = false;
  try {
    if (lacking()) return;
    const { saved_as: before } = landmark;
    const { name, saved_as, description, category, front, boxes } = landmark;
    landmark = await postJson("/api/landmark", { name, saved_as, description, category, front, boxes });
    footage.landmarks = before ? footage.landmarks.map((one) => (one === before ? landmark.name : one)) : [...footage.landmarks, landmark.name];
    isSaved = true;
  } finally {
    draw();
  }
});

const open = queued(async (name) => {
  if (!isSaved && !confirm("This landmark has changes that are not saved. Discard them?")) return;
  [landmark, isSaved] = [name === undefined ? blank() : await getJson(`/api/landmark?name=${encodeURIComponent(name)}`), true];
  landmark.fault ? showError(`This landmark cannot be used: ${landmark.fault}`) : clearError();
  if (stateOf(photo) === "") photo = Number(Object.keys(landmark.views)[0] ?? photo);
  drawLabels();
  draw();
});

const remove = queued(async () => {
  if (!landmark.saved_as || !confirm(`Delete ${landmark.saved_as} from ${footage.file}?`)) return;
  await postJson("/api/removal", { name: landmark.saved_as, saved_as: landmark.saved_as });
  [footage.landmarks, isSaved] = [footage.landmarks.filter((one) => one !== landmark.saved_as), true];
  open();
});

function stateOf(number) {
  if (number in landmark.boxes) return landmark.boxes[number] ? "drawn" : "dropped";
  return landmark.views[number] ? (landmark.views[number].is_hidden ? "hidden" : "projected") : "";
}

function outline(box, state) {
  const [x1, y1, x2, y2] = box.map((share) => 100 * share);
  return element("span", { class: `box ${state}`, style: { left: `${x1}%`, top: `${y1}%`, width: `${x2 - x1}%`, height: `${y2 - y1}%` } });
}

function boxIn(number) {
  const box = number in landmark.boxes ? landmark.boxes[number] : landmark.views[number]?.box;
  return box && outline(box, stateOf(number));
}

function drawLabels() {
  const onchange = ({ target: { name, value } }) => change((one) => (one[name] = value));
  const field = (name, maxlength, placeholder) =>
    element("label", {}, name, element("input", { name, maxlength, placeholder, value: landmark[name], autocomplete: "off", onchange }));
  const options = ["", ...footage.categories].map((name) =>
    element("option", { value: name, selected: name === landmark.category }, name || "guess from the name"));
  fill(byId("labels"), field("name", 64, "church"), field("description", 300, "white church with a red tower"),
    element("label", {}, "category", element("select", { name: "category", onchange }, options)),
    element("button", { type: "button", onclick: remove }, "Delete"));
}

const thumbnails = footage.photos.map((name, number) => {
  const image = element("img", { src: `/media/small/${number}`, alt: name, loading: "lazy" });
  return { image, button: element("button", { type: "button", onclick: () => show(number) }) };
});
fill(byId("photos"), thumbnails.map(({ button }) => button));
const large = element("img", { alt: "" });

// A button that is replaced while it is held down gets no click, and leaving a field redraws at just that moment.
let isButtonHeld = false;
addEventListener("pointerdown", (event) => (isButtonHeld = !event.button && Boolean(event.target.closest("button"))));
for (const end of ["pointerup", "pointercancel"]) {
  addEventListener(end, () => {
    if (isButtonHeld) setTimeout(draw);
    isButtonHeld = false;
  });
}

function draw() {
  if (isButtonHeld) return;
  const seen = Object.keys(landmark.views).length, number = photo, state = stateOf(photo);
  const saved = `Saved in ${footage.file}. It is in ${seen} photos: correct or drop any box that is wrong.`;
  fill(byId("status"), isSaved && landmark.saved_as ? saved : `${isSaved ? "" : "Not saved. "}${lacking()}`);
  const entry = (text, name) =>
    element("button", { type: "button", "aria-current": (name ?? "") === landmark.saved_as && "true", onclick: () => open(name) }, text);
  fill(byId("landmarks"), footage.landmarks.map((name) => entry(name, name)), entry("+ New landmark"));
  const tool = (text, onclick, more = {}) => element("button", { type: "button", onclick, ...more }, text);
  fill(byId("tools"), element("strong", {}, footage.photos[photo]),
    tool("Zoom", () => ((isZoomed = !isZoomed), draw()), { "aria-pressed": String(isZoomed) }),
    tool("Shows its front", () => change((one) => (one.front = one.front === number ? null : number)), { "aria-pressed": String(landmark.front === photo) }),
    tool("Drop this view", () => change((one) => (one.boxes[number] = null)), { disabled: state === "dropped" }),
    tool(state === "dropped" ? "Restore this view" : "Remove my box", () => change((one) => delete one.boxes[number]), { disabled: !(photo in landmark.boxes) }));
  if (large.getAttribute("src") !== `/media/large/${photo}`) large.src = `/media/large/${photo}`;
  fill(byId("photo"), large, boxIn(photo)).classList.toggle("zoomed", isZoomed);
  thumbnails.forEach(({ image, button }, n) => {
    fill(button, element("span", { class: "picture" }, image, boxIn(n)), [footage.photos[n], stateOf(n)].filter(Boolean).join(" · "));
    button.className = stateOf(n);
    n === photo ? button.setAttribute("aria-current", "true") : button.removeAttribute("aria-current");
  });
}

function show(wanted) {
  photo = Math.max(0, Math.min(footage.photos.length - 1, wanted));
  draw();
  thumbnails[photo].button.scrollIntoView({ block: "nearest" });
}

let drag = null;
function dragged(event) {
  const { left, top, width, height } = large.getBoundingClientRect(), inside = (share) => Math.max(0, Math.min(1, share));
  const [x, y] = [inside((event.clientX - left) / width), inside((event.clientY - top) / height)];
  drag ??= { x, y, number: photo };
  const box = [Math.min(x, drag.x), Math.min(y, drag.y), Math.max(x, drag.x), Math.max(y, drag.y)];
  return (box[2] - box[0]) * width > 4 && (box[3] - box[1]) * height > 4 ? box : null; // less is a click
}
byId("photo").addEventListener("pointerdown", (event) => {
  if (event.button || !large.complete) return;
  event.currentTarget.setPointerCapture(event.pointerId);
  dragged(event);
});
byId("photo").addEventListener("pointermove", (event) => {
  const box = drag && dragged(event);
  if (box) fill(byId("photo"), large, outline(box, "drawn"));
});
byId("photo").addEventListener("pointerup", (event) => {
  const [box, number] = [drag && dragged(event), drag?.number];
  drag = null;
  box ? change((one) => (one.boxes[number] = box)) : draw();
});
byId("photo").addEventListener("pointercancel", () => ((drag = null), draw()));

addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !drag && !event.altKey && !event.target.closest("#labels")) show(photo + step);
});
addEventListener("beforeunload", (event) => !isSaved && event.preventDefault());

open(footage.landmarks[0]);
