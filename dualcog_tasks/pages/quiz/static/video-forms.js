// The two video tasks: options with their intervals, and the intervals in which the landmark is seen.

import { element, fill } from "/shared/page.js";
import { optionList, optionOfKey } from "/controls.js";
import { makeTimeline } from "/timeline.js";

export function behaviorForm(view, fileUrl, changed) {
  const given = new Map(view.given?.answers.map((event) => [event.option_id, event.intervals_sec]));
  // A row keeps its intervals while its option is unticked, so that a slip of the finger loses nothing.
  const rows = new Map(view.options.map(({ id, label }) => [id, { name: id, label, intervals: given.get(id) ?? [], chosen: given.has(id) }]));
  const chosenRows = () => [...rows.values()].filter((row) => row.chosen);
  const timeline = makeTimeline(view, fileUrl, changed);
  const options = optionList(view.options, "checkbox", ({ id }) => choose(rows.get(id), !rows.get(id).chosen));

  function choose(row, chosen) {
    row.chosen = chosen;
    show(chosen ? row : chosenRows().at(-1));
  }

  function show(active) {
    options.mark(({ id }) => rows.get(id).chosen);
    timeline.show(chosenRows(), active, "Each option that you choose gets a row here.");
  }

  show(chosenRows()[0]);
  return {
    controls: options.node,
    media: timeline.nodes,
    answer: () => ({ answers: chosenRows().map((row) => ({ option_id: row.name, intervals_sec: row.intervals })) }),
    lacks() {
      const untimed = chosenRows().find((row) => !row.intervals.length);
      return !chosenRows().length ? "Choose an option" : untimed ? `Mark when option ${untimed.name} was flown` : timeline.flaw();
    },
    key(event) {
      const option = optionOfKey(view.options, event);
      if (!option) return timeline.key(event);
      choose(rows.get(option.id), !timeline.isActive(rows.get(option.id)));
      options.reveal(option); // a long list scrolls
      return true;
    },
  };
}

export function visibilityForm(view, fileUrl, changed) {
  const row = { name: "In view", intervals: view.given?.visible_intervals_sec ?? [] };
  const never = element("input", { type: "checkbox", checked: view.given?.visible_count === 0, onchange: show });
  const count = element("b", { id: "visible-count" });
  const intervals = () => (never.checked ? [] : row.intervals);
  const isBlank = () => !never.checked && !row.intervals.length; // unlike "never", which is an answer
  const timeline = makeTimeline(view, fileUrl, () => {
    fill(count, isBlank() ? "none yet" : intervals().length);
    changed();
  });

  function show() {
    timeline.show(never.checked ? [] : [row], never.checked ? null : row, "Your answer: it is never in view.");
  }

  show();
  return {
    controls: element("div", { class: "options" },
      element("p", {}, "Your count, which is the number of intervals that you mark: ", count),
      element("label", { class: "option" }, never, "It is never in view")),
    media: timeline.nodes,
    answer: () => ({ visible_count: isBlank() ? null : intervals().length, visible_intervals_sec: intervals() }),
    lacks: () => (isBlank() ? "Mark when it is in view, or tick never" : timeline.flaw()),
    key(event) {
      if (event.key.toLowerCase() !== "n") return timeline.key(event);
      never.click();
      return true;
    },
  };
}
