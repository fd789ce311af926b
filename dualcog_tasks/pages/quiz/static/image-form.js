// One option, and a box in the image that goes with it. Where the prompt allows, "not in this picture" takes the box's place.

import { element, fill } from "/shared/page.js";
import { clamp, figure, numberField, onDrag, optionList, optionOfKey, percent, rounded } from "/controls.js";

const EDGES = ["left", "top", "right", "bottom"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NUDGE = 0.005;
const FIRST_BOX = [0.4, 0.4, 0.6, 0.6];

export function imageForm(view, fileUrl, changed) {
  const hasCandidates = new Set(view.options.map((option) => option.boxed_image)).size > 1;
  let chosen = view.options.find((option) => option.id === view.given?.answer_option_id);
  const boxes = new Map(chosen ? [[chosen.boxed_image, view.given.bbox_xyxy_norm]] : []); // a box stays with its image
  const boxedImage = () => (hasCandidates ? chosen : view.options[0])?.boxed_image;
  const box = () => boxes.get(boxedImage());
  const picture = (image) => element("img", { src: fileUrl(view.images[image]), alt: `Image ${image + 1}` });

  const options = optionList(view.options, "radio", choose);
  // The box is kept while this is ticked, so that a slip of the finger loses nothing.
  const unseen = element("input", { type: "checkbox", id: "unseen", checked: view.given?.bbox_xyxy_norm === null, onchange: drawBox });
  const unseenLine = view.allows_null_box &&
    element("label", { class: "option unseen" }, unseen, "The landmark is not in this picture", element("kbd", {}, "N"));
  const outline = element("div", { class: "outline" });
  const canvas = element("div", { id: "canvas" });
  const caption = element("span");
  const fields = EDGES.map((edge, index) =>
    numberField(edge, { max: 1, step: "any" }, (value) => {
      boxes.set(boxedImage(), (box() ?? [NaN, NaN, NaN, NaN]).with(index, value));
      unseen.checked = false;
      drawBox();
    }));
  const edges = element("div", { class: "edges" }, EDGES.map((edge, index) => element("label", {}, edge, fields[index])));
  const candidates = (hasCandidates ? view.options : []).map((option) =>
    element("div", { class: "candidate", onclick: () => choose(option) },
      figure(`Image ${option.boxed_image + 1}`, picture(option.boxed_image))));

  function choose(option) {
    chosen = option;
    options.mark((other) => other === chosen);
    candidates.forEach((node, index) => node.classList.toggle("chosen", view.options[index] === chosen));
    const image = boxedImage();
    const isBlank = image === undefined;
    fill(caption, isBlank ? "Your choice" : `Image ${image + 1}: drag a box around the landmark`);
    fill(canvas, isBlank ? element("p", { class: "blank" }, "The image that you choose appears here.") : [picture(image), outline]);
    fields.forEach((field) => (field.disabled = isBlank));
    showBox();
  }

  function setBox(corners) {
    if (boxedImage() !== undefined) boxes.set(boxedImage(), corners.map((value) => rounded(value, 4)));
    unseen.checked = false;
    showBox();
  }

  function showBox() {
    fields.forEach((field, index) => (field.value = Number.isFinite(box()?.[index]) ? box()[index] : ""));
    drawBox();
  }

  function drawBox() {
    outline.hidden = unseen.checked || !isBox(box());
    edges.classList.toggle("unused", unseen.checked);
    const [left, top, right, bottom] = box() ?? FIRST_BOX;
    const sides = { left, top, width: right - left, height: bottom - top };
    for (const [name, value] of Object.entries(sides)) outline.style.setProperty(name, percent(value));
    changed();
  }

  onDrag(canvas, ([x0, y0]) => ([x, y]) => setBox([Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)]));
  choose(chosen);

  return {
    controls: options.node,
    media: [
      element("div", { class: "pair" }, figure("Image 1", picture(0)), figure(caption, canvas, unseenLine)),
      edges,
      hasCandidates && element("div", { class: "candidates" }, candidates),
    ],
    answer: () => ({ answer_option_id: chosen?.id, bbox_xyxy_norm: unseen.checked ? null : box() }),
    lacks() {
      if (!chosen) return "Choose an option";
      if (unseen.checked || isBox(box())) return null;
      return `Draw a box in image ${boxedImage() + 1}${view.allows_null_box ? ", or tick that it is not there" : ""}`;
    },
    key(event) {
      const [option, arrow] = [optionOfKey(view.options, event), ARROWS[event.key]];
      const isUnseenKey = view.allows_null_box && event.key.toLowerCase() === "n";
      if (option) choose(option);
      else if (isUnseenKey) unseen.click();
      else if (arrow) setBox(isBox(box()) ? nudged(box(), arrow, event.shiftKey) : FIRST_BOX);
      return Boolean(option || isUnseenKey || arrow);
    },
  };
}

function isBox(box) {
  return Boolean(box) && box.every((value) => value >= 0 && value <= 1) && box[0] < box[2] && box[1] < box[3];
}

function nudged([left, top, right, bottom], [across, down], resize) {
  const [x, y] = [clamp(across * NUDGE, resize ? -1 : -left, 1 - right), clamp(down * NUDGE, resize ? -1 : -top, 1 - bottom)];
  if (resize) return [left, top, Math.max(left + NUDGE / 2, right + x), Math.max(top + NUDGE / 2, bottom + y)];
  return [left + x, top + y, right + x, bottom + y];
}
