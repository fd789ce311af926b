// What every page needs: elements that hold only text, and requests whose failures the person sees.

/** Strings among the children become text nodes, so nothing is ever read as markup.
 *  `on<event>` adds a listener, `style` takes an object, and null or false leaves an attribute or child out. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach(([key, part]) => node.style.setProperty(key, part));
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}

/** Replace the children of `node`. Arrays are flattened. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export function showError(text) {
  clearError();
  const dismiss = element("button", { type: "button", onclick: clearError }, "Dismiss");
  document.body.append(element("div", { id: "error", role: "alert" }, element("span", {}, text), dismiss));
}

export function clearError() {
  document.getElementById("error")?.remove();
}

/** A failure that the person has been shown. It stops the caller, and needs no catching. */
export class RequestFailed extends Error {}

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof RequestFailed) event.preventDefault();
  else showError(`The page failed: ${event.reason}`);
});

async function request(url, options, failure) {
  let cause = "the server does not answer. Is the dualcog command still running?";
  try {
    const response = await fetch(url, options);
    cause = `the server answered with status ${response.status}.`;
    const body = await response.json();
    if (response.ok) return body;
    cause = body.error ?? cause;
  } catch {
    // `cause` already says how far the request got.
  }
  showError(`${failure}: ${cause}`);
  throw new RequestFailed(cause);
}

export function getJson(url) {
  return request(url, {}, "Not loaded");
}

/** Resolves only once the server has confirmed the write, with JSON. */
export async function postJson(url, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const confirmed = await request(url, options, "Not saved");
  clearError();
  return confirmed;
}
