// A player above rows of intervals. A row is { name, label, intervals }, and its intervals are changed in place.

import { element, fill } from "/shared/page.js";
import { clamp, numberField, onDrag, percent, rounded } from "/controls.js";
import { makePlayer } from "/player.js";

export function makeTimeline(view, fileUrl, changed) {
  const length = view.length_s;
  const inClip = (time) => clamp(rounded(time, 2), 0, length);
  let [rows, active, opened] = [[], null, null]; // `opened` is the interval that "[" began and "]" will end
  const clock = element("span", { class: "name" });
  const axis = element("div", { class: "axis" }, ticks(length));
  const list = element("div");
  const node = element("div", { class: "timeline" }, element("div", { class: "row" }, clock, axis), list);
  const player = makePlayer(view, fileUrl, showTime);

  function showTime() {
    node.style.setProperty("--now", percent(player.now() / length));
    fill(clock, `${player.now().toFixed(1)} s`);
  }

  function rowNode(row) {
    const [lane, entries] = [element("div", { class: "lane" }), element("div", { class: "entries" })];
    const drawLane = () => {
      fill(lane, row.intervals.map(span));
      changed();
    };
    row.draw = () => {
      fill(entries, row.label && element("span", {}, row.label), row.intervals.map((interval) => entry(row, interval, drawLane)));
      drawLane();
    };
    onDrag(lane, ([from], down) => beginDrag(row, inClip(from * length), down.target.dataset));
    const name = element("b", { class: "name" }, row.name);
    row.node = element("div", { class: "row", "data-row": row.name }, name, lane, entries);
    row.draw();
    return row.node;
  }

  function span([start, end], index) {
    const style = { left: percent(start / length), width: percent((end - start) / length) };
    return element("i", { style }, [0, 1].map((edge) => element("u", { "data-index": index, "data-edge": edge })));
  }

  function entry(row, interval, drawLane) {
    const [start, end] = ["start", "end"].map((label, edge) =>
      numberField(label, { max: length, step: "any", value: interval[edge] }, (value) => {
        interval[edge] = value;
        drawLane();
      }));
    const onclick = () => remove(row, interval);
    return element("span", { class: "entry" }, start, "to", end, "s",
      element("button", { type: "button", "aria-label": "Remove this interval", onclick }, "×"));
  }

  function remove(row, interval) {
    row.intervals.splice(row.intervals.indexOf(interval), 1);
    row.draw();
  }

  /** A drag from an interval's edge moves that edge. Any other makes a new interval. */
  function beginDrag(row, from, { index, edge }) {
    activate(row);
    player.seek(from);
    let interval = row.intervals[index];
    const anchor = interval ? interval[1 - edge] : from;
    return ([fraction]) => {
      const to = inClip(fraction * length);
      if (!interval) row.intervals.push((interval = []));
      interval.splice(0, 2, Math.min(anchor, to), Math.max(anchor, to));
      player.seek(to);
      row.draw();
    };
  }

  function activate(row) {
    [active, opened] = [row, null];
    rows.forEach((other) => other.node.classList.toggle("active", other === row));
  }

  function mark(isStart) {
    const time = inClip(player.now());
    if (!active.intervals.includes(opened)) opened = null;
    if (isStart && opened) opened.fill(time);
    else if (isStart) active.intervals.push((opened = [time, time]));
    else {
      const interval = opened ?? active.intervals.at(-1);
      interval?.splice(0, 2, Math.min(interval[0], time), Math.max(interval[0], time));
      opened = null;
    }
    active.draw();
  }

  onDrag(axis, ([from]) => {
    player.seek(from * length);
    return ([to]) => player.seek(to * length);
  });
  showTime();

  return {
    nodes: [player.nodes, node],
    isActive: (row) => row === active,
    show(shown, toActivate, whenEmpty) {
      rows = shown;
      fill(list, rows.length ? rows.map(rowNode) : element("p", { class: "note" }, whenEmpty));
      activate(toActivate);
      changed();
    },
    /** What stands in the way of saving, if anything. */
    flaw() {
      if (active?.intervals.includes(opened) && opened[0] === opened[1]) return "End the interval with ]";
      const isSound = ([start, end]) => start >= 0 && start <= end && end <= length;
      return rows.every((row) => row.intervals.every(isSound)) ? null : `Intervals must run forwards, within 0 to ${rounded(length, 2)} s`;
    },
    key({ key, shiftKey }) {
      if (key === "ArrowLeft" || key === "ArrowRight") player.step(key === "ArrowLeft" ? -1 : 1, shiftKey);
      else if (key === "Home" || key === "End") player.seek(key === "Home" ? 0 : length);
      else if (key === " " && player.toggle) player.toggle();
      else if (active && (key === "[" || key === "]")) mark(key === "[");
      else if (active?.intervals.length && (key === "Delete" || key === "Backspace")) remove(active, active.intervals.at(-1));
      else return false;
      return true;
    },
  };
}

function ticks(length) {
  const gap = [0.5, 1, 2, 5, 10, 30, 60].find((seconds) => length / seconds <= 15) ?? length / 10;
  const times = Array.from({ length: Math.floor((0.97 * length) / gap) + 1 }, (_, index) => index * gap);
  return times.map((time) => element("span", { style: { left: percent(time / length) } }, rounded(time, 1)));
}
