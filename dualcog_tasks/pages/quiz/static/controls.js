// Parts that several forms use.

import { element } from "/shared/page.js";

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const rounded = (value, digits) => Number(value.toFixed(digits));
export const percent = (fraction) => `${100 * fraction}%`;

/** The options, as the lines of the prompt that they stand for. */
export function optionList(options, type, choose) {
  const inputs = options.map((option) =>
    element("input", { type, name: "option", value: option.id, onchange: () => choose(option) }));
  const rows = options.map((option, index) =>
    element("label", { class: "option" }, inputs[index], element("b", {}, `${option.id}.`), " ", element("span", {}, option.label)));
  return {
    node: element("div", { class: "options", role: "group", "aria-label": "Options" }, rows),
    mark: (isChosen) => options.forEach((option, index) => (inputs[index].checked = isChosen(option))),
    reveal: (option) => rows[options.indexOf(option)].scrollIntoView({ block: "nearest" }),
  };
}

export function optionOfKey(options, event) {
  return options.find((option) => option.id.toLowerCase() === event.key.toLowerCase());
}

/** An empty or unreadable field gives NaN, which the forms refuse to save. */
export function numberField(label, attributes, change) {
  const oninput = (event) => change(event.target.valueAsNumber);
  return element("input", { type: "number", min: 0, "aria-label": label, oninput, ...attributes });
}

/** Follows a drag that starts in `node`. Points are fractions of its width and height, held within it.
 *  `begin(point, event)` returns what to call with each later point. A click that hardly moves is no drag. */
export function onDrag(node, begin) {
  const pointOf = (event) => {
    const { left, top, width, height } = node.getBoundingClientRect();
    return [clamp((event.clientX - left) / width, 0, 1), clamp((event.clientY - top) / height, 0, 1)];
  };
  node.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    down.preventDefault();
    document.activeElement.blur(); // so that the keys act on the item again
    node.setPointerCapture(down.pointerId);
    const move = begin(pointOf(down), down);
    let dragging = false;
    node.onpointermove = (event) => {
      dragging ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) >= 3;
      if (dragging) move(pointOf(event));
    };
    node.onlostpointercapture = () => (node.onpointermove = null);
  });
}

export function figure(caption, ...content) {
  return element("figure", {}, element("figcaption", {}, caption), content);
}
