// The replay of flights. Reasons and instructions are untrusted, so they only ever become text nodes.
const { flights, pictures } = JSON.parse(document.getElementById("flight-data").textContent);
const SVG = new Set(["svg", "image", "circle", "polyline", "polygon", "rect", "path", "title"]);
const FLAGS = {
  photo: "photograph taken", collisions: "collision", near_misses: "near miss",
  geofence_violations: "outside the permitted area", altitude_violations: "above the ceiling",
};

function make(tag, attributes = {}, ...children) {
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children.flat().filter(Boolean));
  return node;
}

const outcome = (flight) => flight.failures.join(", ") || "success";
const points = (places) => places.map(([x, y]) => `${x},${-y}`).join(" ");
const circle = ([x, y], r, kind, ...title) => make("circle", { cx: x, cy: -y, r, class: kind }, title.map((text) => make("title", {}, text)));

function eventMarks({ at: [x, y], flags }, unit) {
  return flags.map((flag) => {
    const title = make("title", {}, FLAGS[flag]);
    if (flag === "photo") return make("rect", { x: x - unit, y: -y - unit, width: 2 * unit, height: 2 * unit, class: "photo" }, title);
    if (flag !== "collisions") return circle([x, y], unit, "slip", FLAGS[flag]);
    const arm = 3 * unit;
    return make("path", { d: `M${x - arm / 2},${-y - arm / 2}l${arm},${arm}m0,${-arm}l${-arm},${arm}`, class: "crash" }, title);
  });
}

function mapOf(flight) {
  const [x, y, half] = flight.view, unit = half / 60, area = { x: x - half, y: -y - half, width: 2 * half, height: 2 * half };
  const drone = make("polygon", { class: "drone", points: points([[0, 4 * unit], [2 * unit, -2 * unit], [-2 * unit, -2 * unit]]) });
  const marks = flight.marks.map(({ at, radius, kind, name }) => circle(at[0], radius, kind === "mover" ? kind : `ring ${kind}`, name));
  const way = points(flight.steps.map((step) => step.at));
  const map = make("svg", { viewBox: Object.values(area).join(" "), role: "img", "aria-label": "The flight from above" },
    "map" in flight && make("image", { ...area, href: pictures[flight.map] }),
    circle([0, 0], flight.range, "forbidden fence"),
    flight.zones.map((zone) => circle(zone, zone[2], "forbidden", "no-fly zone")),
    flight.marks.map(({ at }) => at.length > 1 && make("polyline", { class: "way route", points: points(at) })),
    marks, make("polyline", { class: "way under", points: way }), make("polyline", { class: "way", points: way }),
    flight.steps.flatMap((step) => eventMarks(step, unit)), drone);
  function move(number) {
    const { at, heading } = flight.steps[number];
    drone.setAttribute("transform", `translate(${at[0]},${-at[1]}) rotate(${heading})`);
    flight.marks.forEach(({ at }, n) => {
      const [x, y] = at[Math.min(number, at.length - 1)];
      marks[n].setAttribute("cx", x);
      marks[n].setAttribute("cy", -y);
    });
  }
  return [map, move];
}

function show(flight) {
  const [map, move] = mapOf(flight);
  const frame = make("div", { class: "picture frame" }), orders = make("p"), state = make("p", { id: "flight-state", role: "status" });
  const slider = make("input", { type: "range", min: 0, max: flight.steps.length - 1, value: 0, "aria-label": "Step" });
  const lines = flight.steps.map(({ action, reason, flags }) =>
    make("li", {}, make("b", {}, action), flags.map((flag) => make("span", { class: "tag" }, FLAGS[flag])), reason && ` ${reason}`));
  const list = make("ol", { start: 0 }, lines);
  function go(number) {
    const step = flight.steps[number];
    slider.value = number;
    move(number);
    frame.replaceChildren("frame" in step ? make("img", { src: pictures[step.frame], alt: "The camera's view after this step" }) : "No picture; see the notes at the top.");
    orders.textContent = flight.orders.findLast(([from]) => from <= step.time)[1];
    state.textContent = `After step ${number}: ${step.time} s, at ${step.at.join(", ")}, heading ${step.heading}, tilt ${step.tilt}`;
    lines.forEach((line, n) => line.toggleAttribute("aria-current", n === number));
    list.scrollTop = lines[number].offsetTop - 40;
  }
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  lines.forEach((line, n) => line.addEventListener("click", () => go(n)));
  const tags = [outcome(flight), `progress ${Math.round(100 * flight.progress)}%`, `ended: ${flight.ending}`];
  document.getElementById("flight").replaceChildren(
    make("header", {}, make("b", {}, `${flight.run}: ${flight.id}`), tags.map((text) => make("span", { class: "tag" }, text)), orders),
    make("div", {}, map), make("div", {}, frame, slider, state, list));
  go(0);
}

const choices = { pilot: (flight) => [flight.run], family: (flight) => [flight.family], outcome: (flight) => outcome(flight).split(", ") };
const filters = Object.entries(choices).map(([name, of]) =>
  make("select", { name }, make("option", { value: "" }, "all"), [...new Set(flights.flatMap(of))].map((value) => make("option", { value }, value))));
const picker = make("select", { name: "flight" });

function filter() {
  const fits = (flight) => filters.every(({ name, value }) => !value || choices[name](flight).includes(value));
  picker.replaceChildren(...flights.flatMap((flight, n) =>
    fits(flight) ? [make("option", { value: n }, `${flight.run}: ${flight.id} (${outcome(flight)})`)] : []));
  if (picker.value) show(flights[picker.value]);
  else document.getElementById("flight").replaceChildren("No flight fits.");
}

document.getElementById("flight-filters").append(...[...filters, picker].map((select) => make("label", {}, select.name, select)));
filters.forEach((select) => select.addEventListener("change", filter));
picker.addEventListener("change", () => show(flights[picker.value]));
filter();
