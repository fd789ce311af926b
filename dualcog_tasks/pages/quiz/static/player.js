// A clip, as the model gets it: captioned frames, or the MP4. Both have `now()`, `seek(time)` and `step(direction, far)`.

import { element, fill } from "/shared/page.js";
import { clamp, figure } from "/controls.js";

export function makePlayer(view, fileUrl, moved) {
  const player = (view.clip === null ? framePlayer : clipPlayer)(view, fileUrl, moved);
  const stills = view.images.map((file, index) => element("img", { src: fileUrl(file), alt: `Image ${index + 1}` }));
  const reference = figure(view.images_caption ?? "Image", stills);
  return { ...player, nodes: [element("div", { class: "pair watch" }, player.screen, reference), player.strip] };
}

function framePlayer({ frames }, fileUrl, moved) {
  let [shown, time] = [0, 0];
  const picture = ({ file, caption }) => element("img", { src: fileUrl(file), alt: caption, title: caption });
  const large = frames.map(picture); // all are kept, so that stepping does not flicker
  const small = frames.map((frame) => element("div", { onclick: () => seek(frame.time_s) }, picture(frame)));
  const caption = element("span");

  function draw() {
    large.forEach((node, index) => (node.hidden = index !== shown));
    small.forEach((node, index) => node.classList.toggle("chosen", index === shown));
    fill(caption, frames[shown].caption);
  }

  function seek(to) {
    const distances = frames.map((frame) => Math.abs(frame.time_s - to));
    [shown, time] = [distances.indexOf(Math.min(...distances)), to];
    draw();
    moved();
  }

  draw();
  return {
    screen: figure(caption, large),
    strip: element("div", { class: "strip" }, small),
    now: () => time,
    seek,
    step: (direction, far) => seek(frames[clamp(shown + direction * (far ? 4 : 1), 0, frames.length - 1)].time_s),
  };
}

function clipPlayer(view, fileUrl, moved) {
  // The browser's own controls would darken the foot of a paused picture, where the landmark may be.
  const video = element("video", { src: fileUrl(view.clip), preload: "auto", ontimeupdate: moved, onseeking: moved });
  // A quick stop rejects play(). A real failure also fires the error event, which the page shows.
  const toggle = () => (video.paused ? video.play().catch(() => {}) : video.pause());
  const button = element("button", { id: "play", type: "button", onclick: toggle }, "Play or stop ", element("kbd", {}, "Space"));
  button.addEventListener("mousedown", (event) => event.preventDefault()); // unfocused, so that Enter still saves
  const seek = (to) => (video.currentTime = clamp(to, 0, view.length_s));
  return {
    screen: figure("Video", video, button),
    now: () => video.currentTime,
    seek,
    step: (direction, far) => seek(video.currentTime + direction * (far ? 1 : 0.1)),
    toggle,
  };
}
