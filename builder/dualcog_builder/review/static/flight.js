// A flight: its clip, its path on a map, and its intervals, all following the clip's time.
import { element } from "/shared/page.js";

const percent = (share) => `${100 * share}%`;

function drawn(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

export function flightView(landmark, flight, spans, media) {
  const drone = drawn("polygon", { class: "drone", points: "0.035,0 -0.02,0.018 -0.02,-0.018" });
  const map = element("div", { class: "picture map" },
    landmark.map && element("img", { src: `${media}/views/${landmark.map}`, alt: "The scene from above" }),
    drawn("svg", { viewBox: "0 0 1 1" },
      drawn("polygon", { class: "outline", points: landmark.outline.join(" ") }),
      drawn("polyline", { class: "under", points: flight.path.join(" ") }),
      drawn("polyline", { points: flight.path.join(" ") }),
      drone));
  const hasClip = flight.item !== null;
  const clip = hasClip
    ? element("video", { src: `${media}/items/${flight.item}/${landmark.items[flight.item].images}`, controls: true, loop: true })
    : element("p", { class: "note" }, "This flight has no item in this build, so there is no clip.");

  const needles = spans.map(() => element("span", { class: "now" }));
  function showTime(time) {
    const frame = Math.min(flight.path.length - 1, Math.floor(time * flight.fps));
    drone.setAttribute("transform", `translate(${flight.path[frame]}) rotate(${-flight.yaws_deg[frame]})`);
    needles.forEach((needle) => (needle.style.left = percent(time / flight.duration_s)));
  }
  function seek(event) {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    const time = Math.max(0, (event.clientX - left) / width) * flight.duration_s;
    if (hasClip) clip.currentTime = time;
    showTime(time);
  }
  clip.addEventListener("timeupdate", () => showTime(clip.currentTime));
  showTime(0);
  if (hasClip) Object.assign(clip, { muted: true, autoplay: true });

  const tracks = spans.map(({ label, intervals }, row) => [
    element("div", {}, `${label}: ${intervals.map(([start, end]) => `${start}–${end} s`).join(", ") || "never"}`),
    element("div", { class: "track", onclick: seek },
      intervals.map(([start, end]) => element("span", {
        style: { left: percent(start / flight.duration_s), width: percent((end - start) / flight.duration_s) },
      })),
      needles[row]),
  ]);
  return [element("div", { class: "flight" }, clip, map), tracks];
}
