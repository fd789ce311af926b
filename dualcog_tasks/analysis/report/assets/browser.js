// Replies are untrusted, so text only ever enters the page as text nodes.
const PAGE_SIZE = 12;
const MOST_OPTIONS = 10;

async function load(id) {
  const value = JSON.parse(document.getElementById(id).textContent);
  if (typeof value !== "string") return value;
  const bytes = Uint8Array.from(atob(value), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

const { runs, baselines, items, entries } = await load("item-data");
const previews = await load("preview-data");
const percent = (fraction) => `${100 * fraction}%`;
const tag = (text) => make("span", { className: "tag" }, text);
const factor = ([name, value]) => `${name}: ${typeof value === "number" && value % 1 ? Number(value.toPrecision(3)) : value}`;
const key = (name) => make("span", { className: `key ${name}` }, name);

function chosen(answer) {
  if (answer?.answers) return answer.answers.map((event) => event.option_id);
  return answer?.answer_option_ids ?? (answer?.answer_option_id ? [answer.answer_option_id] : []);
}

function readings(entry) {
  const differs = entry.official && JSON.stringify(entry.official) !== JSON.stringify(entry.diagnostic);
  return [["gold", items[entry.item].gold], ["diagnostic", entry.diagnostic], ...(differs ? [["official", entry.official]] : [])];
}

function pictures(entry, preview) {
  const item = items[entry.item];
  const letters = Object.keys(item.options);
  const { candidates } = item;
  const frames = preview.images.map((place, index) => {
    const caption = index === 0 ? "reference" : candidates ? letters[index - 1] : `image ${index + 1}`;
    const image = make("img", { src: previews.urls[place], alt: caption });
    return make("div", { className: "picture" }, image, make("span", {}, caption));
  });
  for (const [name, answer] of readings(entry)) {
    const frame = frames[candidates ? 1 + Math.max(0, letters.indexOf(chosen(answer)[0])) : 1];
    if (!answer?.bbox_xyxy_norm || !frame) continue;
    const [x1, y1, x2, y2] = answer.bbox_xyxy_norm;
    const box = make("div", { className: `box ${name}`, title: `${name} ${answer.bbox_xyxy_norm.join(", ")}` });
    Object.assign(box.style, { left: percent(x1), top: percent(y1), width: percent(x2 - x1), height: percent(y2 - y1) });
    frame.append(box);
  }
  return frames;
}

function timeline(entry, video) {
  const lanes = readings(entry).flatMap(([name, answer]) =>
    answer?.answers
      ? answer.answers.map((event) => [name, event.option_id, event.intervals_sec])
      : [[name, answer?.visible_count == null ? "–" : `${answer.visible_count}×`, answer?.visible_intervals_sec ?? []]],
  );
  const duration = items[entry.item].duration ?? Math.max(1, ...lanes.flatMap((lane) => lane[2].flat()).filter(Number.isFinite));
  const chart = make("div", { className: "timeline" });
  for (const [name, label, intervals] of lanes) {
    const lane = make("div", { className: `lane ${name}` });
    for (const [start, end] of intervals.filter((interval) => interval.every(Number.isFinite))) {
      const span = make("i", { title: `${start} s to ${end} s` });
      Object.assign(span.style, { left: percent(start / duration), width: percent((end - start) / duration) });
      lane.append(span);
    }
    lane.addEventListener("click", (event) => {
      const bounds = lane.getBoundingClientRect();
      if (video) video.currentTime = (duration * (event.clientX - bounds.left)) / bounds.width;
    });
    chart.append(make("span", {}, `${name} ${label}`), lane);
  }
  chart.append(make("span"), make("div", { className: "axis" }, make("span", {}, "0 s"), make("span", {}, `${duration} s`)));
  video?.addEventListener("timeupdate", () => chart.style.setProperty("--now", video.currentTime / duration));
  return chart;
}

function overlap({ item, iou: { official, diagnostic } }) {
  if (diagnostic == null) return null;
  const name = "bbox_xyxy_norm" in (items[item].gold ?? {}) ? "IoU" : "temporal IoU";
  return `${name} ${diagnostic.toFixed(2)}${official == null || official === diagnostic ? "" : ` (official ${official.toFixed(2)})`}`;
}

function card(entry) {
  const item = items[entry.item];
  const preview = previews.items[entry.item];
  const video = preview?.clip == null ? null : make("video", { src: previews.urls[preview.clip], controls: true, muted: true });
  const media = preview
    ? make("div", { className: preview.images.length > 2 ? "pictures many" : "pictures" }, video, pictures(entry, preview))
    : make("p", { className: "note" }, readings(entry).map(([name, answer]) => make("div", {}, `${name}: ${JSON.stringify(answer)}`)));
  const options = Object.entries(item.options).map(([letter, label]) => {
    const marks = readings(entry).filter(([, answer]) => chosen(answer).includes(letter));
    return make("li", {}, `${letter}. ${label} `, marks.map(([name]) => key(name)));
  });
  // Of a long list, the options that nobody chose are folded away.
  const isFolded = (option) => options.length > MOST_OPTIONS && !option.querySelector(".key");
  const folded = options.filter(isFolded);
  const listed = [
    make("ul", {}, options.filter((option) => !isFolded(option))),
    folded.length ? make("details", {}, make("summary", {}, `${folded.length} more options`), make("ul", {}, folded)) : null,
  ];
  const unseen = [["gold", item.unseen], ["diagnostic", entry.unseen]].filter(([, says]) => says);
  const outOfView = unseen.length ? make("p", { className: "note" }, "No box, as the landmark is out of view: ", unseen.map(([name]) => key(name))) : null;
  const factors = item.factors.length ? make("p", { className: "note" }, item.factors.map(factor).join(" · ")) : null;
  const facts = [runs[entry.run], item.difficulty, overlap(entry), `grounded ${entry.grounded}`, entry.failure].filter(Boolean);
  return make(
    "article",
    {},
    make("header", {}, make("b", {}, item.task), ` ${item.id}`, facts.map(tag)),
    make("div", {}, media, "bbox_xyxy_norm" in (item.gold ?? {}) ? null : timeline(entry, video), outOfView, factors),
    make("div", {}, make("p", {}, item.prompt), listed, make("pre", {}, entry.reply), [entry.status, ...entry.notes].map(tag)),
  );
}

const repliesTo = Map.groupBy(entries, (entry) => entry.item);
const differ = (replies) => replies.some((a) => replies.some((b) => a.run !== b.run && a.chose !== b.chose));

// How the runs fared together on an item. Baselines count only in a report of nothing else.
function outcomes(replies) {
  const models = baselines.every(Boolean) ? replies : replies.filter((entry) => !baselines[entry.run]);
  const right = models.filter((entry) => entry.right).length;
  return models.length ? [right === 0 && "all wrong", right === models.length && "all right", differ(models) && "runs disagree"] : [];
}

const together = new Map([...repliesTo].map(([item, replies]) => [item, outcomes(replies)]));
const facets = {
  outcome: (entry) => together.get(entry.item),
  run: (entry) => [runs[entry.run]],
  task: (entry) => [items[entry.item].task],
  failure: (entry) => [entry.failure],
  repair: (entry) => entry.notes,
  status: (entry) => [entry.status],
  difficulty: (entry) => [items[entry.item].difficulty],
  scene: (entry) => [items[entry.item].scene],
  category: (entry) => [items[entry.item].category],
};
const form = document.getElementById("filters");
const cards = document.getElementById("cards");
const more = document.getElementById("more");
let matches = [];

function showMore() {
  cards.append(...matches.slice(cards.childElementCount, cards.childElementCount + PAGE_SIZE).map(card));
  more.hidden = cards.childElementCount >= matches.length;
}

// Whether the reply is one of two runs' that answered its item differently.
function isDisputed(entry, names) {
  const ofPair = (reply) => names.includes(runs[reply.run]);
  return ofPair(entry) && differ(repliesTo.get(entry.item).filter(ofPair));
}

function filter() {
  const { run, versus } = form.elements;
  versus.disabled = !run.value;
  const pair = run.value && versus.value ? [run.value, versus.value] : null;
  const wanted = Object.entries(facets).filter(([name]) => form.elements[name].value && !(pair && name === "run"));
  const words = form.elements.search.value.toLowerCase();
  matches = entries.filter(
    (entry) =>
      (!pair || isDisputed(entry, pair)) &&
      wanted.every(([name, values]) => values(entry).includes(form.elements[name].value)) &&
      (!words || `${items[entry.item].id} ${entry.reply}`.toLowerCase().includes(words)),
  );
  document.getElementById("count").textContent = `${matches.length} of ${entries.length} replies`;
  cards.replaceChildren();
  showMore();
}

// Items with pictures first, and the runs' replies to one item side by side.
entries.sort((a, b) => (b.item in previews.items) - (a.item in previews.items) || a.item - b.item);
const select = (label, name, none, choices) =>
  make("label", {}, label, make("select", { name }, new Option(none, ""), choices.map((value) => new Option(value, value))));
for (const [name, values] of Object.entries(facets)) {
  const always = name === "outcome" ? ["all wrong", "all right", runs.length > 1 && "runs disagree"] : [];
  form.append(select(name, name, "all", [...new Set([...always, ...entries.flatMap(values)])].filter(Boolean).sort()));
  if (name === "run") form.append(Object.assign(select("disagrees with", "versus", "–", runs), { hidden: runs.length < 2 }));
}
form.append(make("label", {}, "id or reply", make("input", { name: "search", type: "search" })));

// The filters are kept in the address's query, which the links to sections leave alone.
for (const [name, value] of new URLSearchParams(location.search)) {
  const field = form.elements.namedItem(name);
  if (field && (!field.options || [...field.options].some((option) => option.value === value))) field.value = value;
}
form.addEventListener("input", () => {
  filter();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `${location.pathname}${query.size ? `?${query}` : ""}#items`);
});
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
filter();
if (location.hash === "#items") document.getElementById("items").scrollIntoView(); // the page was too short until now
