// The right-hand pane: a landmark, or one of its flights or items.
import { element } from "/shared/page.js";
import { flightView } from "/flight.js";

const LABELLERS = { author: "its maker's", geometry: "made from its size and colour", reviewer: "edited in review" };

function picture(src, alt, box, kind = "") {
  const [x1, y1, x2, y2] = (box ?? []).map((share) => 100 * share);
  const style = { left: `${x1}%`, top: `${y1}%`, width: `${x2 - x1}%`, height: `${y2 - y1}%` };
  return element("span", { class: "picture" }, element("img", { src, alt }), box && element("span", { class: `box ${kind}`, style }));
}

/** A title and its buttons. Each choice is [value, text, key, whether it is offered]. */
function head(title, current, choices, choose) {
  const buttons = choices.filter(([, , , isOffered]) => isOffered).map(([value, text, key]) =>
    element("button", {
      type: "button", "aria-pressed": value ? String(value === current) : null,
      onclick: (event) => event.detail > 1 || choose(value), // a double click's second half would hit the next one
    }, `${text} `, element("kbd", {}, key)));
  return element("div", { class: "head" }, element("h1", {}, title), buttons);
}

export function landmarkView(landmark, categories, media, act) {
  const ring = landmark.ring.map(({ side, box }, place) =>
    element("button", { type: "button", "aria-pressed": String(place === landmark.front), onclick: () => act.front(place) },
      box ? picture(`${media}/views/${side}`, `View ${place + 1}`, box) : element("p", { class: "note" }, "No photo shows this side."),
      element("kbd", {}, String(place + 1)), ` ${landmark.ring[(place - landmark.front + 8) % 8].side}`));
  const names = categories.includes(landmark.category) ? categories : [landmark.category, ...categories];
  const field = (name, maxlength) =>
    element("label", {}, name, element("input", { name, maxlength, value: landmark[name], required: true, autocomplete: "off" }));
  function save(event) {
    event.preventDefault();
    act.labels(Object.fromEntries([...event.target.querySelectorAll("[name]")].map(({ name, value }) => [name, value])));
  }
  const labeller = LABELLERS[landmark.labelled_by] ?? `model-labelled by ${landmark.labelled_by.slice("model:".length)}`;
  const choices = [["keep", "Keep", "K", !landmark.flaw], ["drop", "Drop", "D", true], ["", "Undo", "U", true]];
  const doubt = landmark.flaw ? `Edit its labels before you keep it: ${landmark.flaw}.`
    : landmark.doubt && !landmark.verdict && `It stays out of the dataset until you keep it: ${landmark.doubt}.`;
  return [
    head(landmark.description, landmark.verdict, choices, act.verdict),
    doubt ? element("p", { class: "doubt" }, doubt) : null,
    element("div", { class: "ring" }, ring),
    element("p", { class: "note" }, `Press the number of the view that shows its front.${landmark.front_guessed ? " This front is a guess." : ""}`),
    element("form", { onsubmit: save },
      element("label", {}, "category",
        element("select", { name: "category" }, names.map((name) => element("option", { selected: name === landmark.category }, name)))),
      field("kind", 60), field("description", 240),
      element("button", { class: "primary" }, "Save"),
      element("button", { type: "button", onclick: act.discard }, "Discard")),
    element("p", { class: "note" }, element("kbd", {}, "E"), " edits, ", element("kbd", {}, "Enter"), " saves, ",
      element("kbd", {}, "Esc"), ` discards. The labels are ${labeller}.`),
  ];
}

export function partView(landmark, part, media, act) {
  const bars = landmark.bars[part.name];
  const choices = [["approve", "Approve", "A", !bars.approve], ["reject", "Reject", "R", !bars.reject], ["", "Undo", "U", true]];
  return [
    head(part.title, landmark.rulings[part.name], choices, act.ruling),
    bars.approve ? element("p", { class: "note" }, `There is nothing to ${Object.keys(bars).join(" or ")} here: ${bars.approve}.`) : null,
    contents(landmark, part, media),
  ];
}

function contents(landmark, { flight, item, number }, media) {
  if (flight) {
    const note = element("p", { class: "note" }, "Rejecting a flight removes both of its items. ", element("kbd", {}, "Space"), " pauses.");
    return [flightView(landmark, flight, flight.spans, media), note];
  }
  if (!item) return element("p", { class: "note" }, "This item is not in this build. Undo a rejection to have it in the next.");
  const images = Array.from({ length: item.images }, (_, place) =>
    element("div", {}, picture(`${media}/items/${number}/${place}`, "", place === item.boxed_image ? item.box : null, "answer"), `Image ${place + 1}`));
  const flown = landmark.flights.find(({ name }) => name === item.flight);
  return [
    flown && flightView(landmark, { ...flown, item: number }, item.spans, media),
    element("div", { class: "pictures" }, images),
    element("h2", {}, "Answer"), element("p", { class: "text" }, item.answer.join("\n")),
    item.unseen ? element("p", { class: "note" }, "The landmark is outside image 2, so the answer has no box.") : null,
    element("h2", {}, "Prompt"), element("p", { class: "text" }, item.prompt),
  ];
}
