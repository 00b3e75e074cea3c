// Calls to the server. A failure is an Error whose message can be shown as it is.

import { queryString } from "./route.js";

// The token lasts as long as the tab. The cookie that it is traded for lets pictures load, and can only read.
const TOKEN = "lookalike-token";
// The server's own sentences for these are for programmers.
const REFUSALS = {
  401: "This needs the collection's token.",
  403: "This needs the token that writes, and yours only reads.",
};
// What the page calls the fields that the server's sentences may begin with.
const FIELDS = {
  add_tags: "A tag",
  q: "What you typed",
  text: "What you typed",
  name: "What you typed",
  taken_after: "The first day",
  taken_before: "The last day",
};
const UNANSWERED = "The server does not answer. Check that it is still running.";

const otherTabs = new BroadcastChannel("lookalike-lock");

export const heldToken = () => sessionStorage.getItem(TOKEN);
export const forgetToken = () => sessionStorage.removeItem(TOKEN);
export const address = (path, params = {}) => `api/${path}${queryString(params)}`;

export async function request(method, path, { params, body, signal, token = heldToken() } = {}) {
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  if (body && !(body instanceof FormData)) {
    headers.set("Content-Type", "application/json");
    body = JSON.stringify(body);
  }
  const response = await fetch(address(path, params), { method, headers, body, signal }).catch(
    async (error) => {
      throw signal?.aborted ? error : await unsent(body);
    },
  );
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

export const get = (path, params, signal) => request("GET", path, { params, signal }).then(answerIn);
export const post = (path, options) => request("POST", path, options).then(answerIn);

/** The body may be cut short, or be a proxy's own page. */
const answerIn = (response) =>
  response.json().catch((error) => {
    throw error.name === "AbortError" ? error : new Error(UNANSWERED);
  });

/**
 * Resolves to `{ status, answer }`. Unlike fetch, it heeds `signal` only while the body is on its way:
 * after that the server will act, and the caller must learn what it did.
 */
export function upload(path, { params, body, signal }) {
  return new Promise((resolve, reject) => {
    const call = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    signal.onabort = () => call.abort();
    call.upload.onload = () => (signal.onabort = null);
    call.onabort = () => reject(signal.reason);
    call.onerror = () => unsent(body).then(reject);
    call.onload = () => {
      const { status, response: answer } = call;
      if (status < 300) resolve({ status, answer });
      else reject(refusal(status, answer));
    };
    call.open("POST", address(path, params));
    call.setRequestHeader("Authorization", `Bearer ${heldToken()}`);
    call.send(body);
  });
}

/** One of the page's own files. */
export async function fetchFile(url, name) {
  const response = await fetch(url).catch(() => null);
  if (!response?.ok) throw new Error(`${name} could not be loaded. Check that the server is still running.`);
  return response;
}

function refusal(status, problem) {
  const detail = problem?.detail ?? `The server answered with status ${status}.`;
  return Object.assign(new Error(REFUSALS[status] ?? inPlainWords(detail)), { status });
}

/** "`changes.label` is not valid" becomes "The label is not valid". */
const inPlainWords = (detail) =>
  detail.replace(/^`(?:\w+\.)*(\w+)`/, (_, name) => FIELDS[name] ?? `The ${name.replaceAll("_", " ")}`).replaceAll("`", "");

/** A browser reports a file that it cannot read just as it does a server that is down. */
async function unsent(body) {
  const files = body instanceof FormData ? [...body.values()].filter((it) => it instanceof File) : [];
  for (const file of files) {
    try {
      await file.slice(0, 1).arrayBuffer();
    } catch {
      const cause = `${file.name} cannot be read. It has been moved, changed or deleted since it was chosen.`;
      return Object.assign(new Error(cause), { status: 422 });
    }
  }
  return new Error(UNANSWERED);
}

export function form(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return body;
}

/** With a token, or the whole link that the server printed. */
export async function signIn(typed) {
  const token = typed.match(/#token=(.+)/)?.[1].trim() ?? typed.trim();
  const wrong = new Error(
    "That is not this server's token. Copy the link that it printed at its last start.",
  );
  if (!/^[ -~]+$/.test(token)) throw wrong;
  await request("POST", "session", { token }).catch((error) => {
    throw error.status === 401 ? wrong : error;
  });
  sessionStorage.setItem(TOKEN, token);
}

/** Every tab is locked, since they share the cookie. */
export async function signOut() {
  forgetToken();
  otherTabs.postMessage("lock");
  await request("DELETE", "session");
}
otherTabs.onmessage = forgetToken;

export const previewOf = (image) => address(`images/${image.id}/preview`, { frame: image.frame });
export const originalOf = (image) => address(`images/${image.id}/file`);
