// The replay of flights. Reasons and instructions are untrusted, so they only ever become text nodes.
const { flights, pictures, prompts } = JSON.parse(document.getElementById("flight-data").textContent);
const SVG = new Set(["svg", "image", "circle", "polyline", "polygon", "rect", "path", "title"]);
const FLAGS = {
  find: "photograph: a find", miss: "photograph: no find", orders: "the orders changed", failed: "the drone failed",
  separation_violations: "too near another drone", collisions: "collision", near_misses: "near miss",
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

function tinted(node, part, colour) {
  if (colour) node.style[part] = colour;
  return node;
}

function eventMarks({ at: [x, y], flags }, unit) {
  return flags.map((flag) => {
    const title = make("title", {}, FLAGS[flag]);
    if (flag === "find" || flag === "miss") return make("rect", { x: x - unit, y: -y - unit, width: 2 * unit, height: 2 * unit, class: `photo ${flag}` }, title);
    if (flag !== "collisions") return circle([x, y], unit, "slip", FLAGS[flag]);
    const arm = 3 * unit;
    return make("path", { d: `M${x - arm / 2},${-y - arm / 2}l${arm},${arm}m0,${-arm}l${-arm},${arm}`, class: "crash" }, title);
  });
}

function mapOf(flight) {
  const [x, y, half] = flight.view, unit = half / 60, area = { x: x - half, y: -y - half, width: 2 * half, height: 2 * half };
  const arrow = points([[0, 4 * unit], [2 * unit, -2 * unit], [-2 * unit, -2 * unit]]);
  const drones = flight.ways.map((_, n) => tinted(make("polygon", { class: "drone", points: arrow }), "fill", flight.colours[n]));
  const zones = flight.zones.map((zone) => circle(zone, zone[2], "forbidden", "no-fly zone"));
  const marks = flight.marks.map(({ at, radius, kind, name }) => circle(at[0], radius, kind === "mover" ? kind : `ring ${kind}`, name));
  const map = make("svg", { viewBox: Object.values(area).join(" "), role: "img", "aria-label": "The flight from above" },
    "map" in flight && make("image", { ...area, href: pictures[flight.map] }),
    flight.ways.map(([start]) => circle(start, flight.range, "forbidden fence")), zones,
    flight.marks.map(({ at }) => at.length > 1 && make("polyline", { class: "way route", points: points(at) })),
    marks, flight.ways.map((way) => make("polyline", { class: "way under", points: points(way) })),
    flight.ways.map((way, n) => tinted(make("polyline", { class: "way", points: points(way) }), "stroke", flight.colours[n])),
    flight.steps.flatMap((step) => eventMarks(step, unit)), drones);
  function move(number) {
    const { at, heading, team, time } = flight.steps[number];
    (team.length ? team : [[at[0], at[1], heading, true]]).forEach(([x, y, turn, isFlying], n) => {
      drones[n].setAttribute("transform", `translate(${x},${-y}) rotate(${turn})`);
      drones[n].setAttribute("opacity", isFlying ? 1 : 0.35);
    });
    zones.forEach((zone, n) => zone.setAttribute("visibility", flight.zones[n][3] <= time ? "visible" : "hidden"));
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
  const named = (drone) => (flight.colours.length ? `Drone ${drone + 1} (${flight.colours[drone]}): ` : "");
  const lines = flight.steps.map(({ drone, action, reason, flags, message }) =>
    make("li", {}, make("b", {}, named(drone) + action), flags.map((flag) => make("span", { class: "tag" }, FLAGS[flag])), reason && ` ${reason}`,
      message && make("i", {}, ` Radio: ${message}`)));
  const list = make("ol", { start: 0 }, lines);
  function go(number) {
    const step = flight.steps[number];
    slider.value = number;
    move(number);
    frame.replaceChildren("frame" in step ? make("img", { src: pictures[step.frame], alt: "The camera's view after this step" }) : "No picture; see the notes at the top.");
    orders.textContent = flight.orders.findLast(([from]) => from <= step.time)[1];
    state.textContent = `${named(step.drone)}After step ${step.number}: ${step.time} s, at ${step.at.join(", ")}, heading ${step.heading}, tilt ${step.tilt}`
      + (step.battery === null ? "" : `, battery ${step.battery}%`) + (step.waited ? `, decided in ${step.waited} s` : "");
    lines.forEach((line, n) => line.toggleAttribute("aria-current", n === number));
    list.scrollTop = lines[number].offsetTop - 40;
  }
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  lines.forEach((line, n) => line.addEventListener("click", () => go(n)));
  const tags = [outcome(flight), `progress ${Math.round(100 * flight.progress)}%`, `ended: ${flight.ending}`];
  document.getElementById("flight").replaceChildren(
    make("header", {}, make("b", {}, `${flight.run}: ${flight.id}`), tags.map((text) => make("span", { class: "tag" }, text)), flight.why && make("p", {}, flight.why), orders),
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
document.getElementById("flight-prompts").append(...prompts.map(([run, mission, text]) =>
  make("details", {}, make("summary", {}, `The prompt of ${run}: its last request in ${mission}, without the pictures`), make("pre", {}, text))));
