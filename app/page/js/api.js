// Calls to the server. A failure is an Error whose message can be shown as it is.

// The token lasts as long as the tab. The cookie that it is traded for lets pictures load, and can only read.
const TOKEN = "lookalike-token";

export function address(path, params = {}) {
  const set = Object.entries(params).filter(([, value]) => value != null);
  return `api/${path}${set.length ? "?" : ""}${new URLSearchParams(set)}`;
}

export async function request(
  method,
  path,
  { params, body, signal, token = sessionStorage.getItem(TOKEN) } = {},
) {
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  if (body && !(body instanceof FormData)) {
    headers.set("Content-Type", "application/json");
    body = JSON.stringify(body);
  }
  const response = await fetch(address(path, params), { method, headers, body, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server does not answer. Check that it is still running.");
  });
  if (!response.ok) throw Object.assign(new Error(await causeOf(response)), { status: response.status });
  return response;
}

async function causeOf(response) {
  const { detail } = await response.json().catch(() => ({}));
  if (Array.isArray(detail)) return detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}.`).join(" ");
  return detail ?? `The server answered with status ${response.status}.`;
}

export const get = async (path, params, signal) => (await request("GET", path, { params, signal })).json();
export const post = async (path, options) => (await request("POST", path, options)).json();

export function form(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return body;
}

export async function signIn(token) {
  if (!/^[ -~]+$/.test(token))
    throw new Error("That is not a token. Copy it again from where the server printed it.");
  await request("POST", "session", { token });
  sessionStorage.setItem(TOKEN, token);
}

export async function signOut() {
  await request("DELETE", "session");
  sessionStorage.removeItem(TOKEN);
}

export const hasToken = () => TOKEN in sessionStorage;
export const previewOf = (image) => address(`images/${image.id}/preview`, { frame: image.frame });
export const originalOf = (image) => address(`images/${image.id}/file`);
