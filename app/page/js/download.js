// Saving many images as one ZIP file, which the browser writes to disk as it arrives.

import { address, request } from "./api.js";
import { el } from "./dom.js";
import { toast } from "./toast.js";

/** Of some `ids`, or else of all that pass the filters in `params`. */
export async function download({ ids, params, token }) {
  // A browser would show a refusal in place of the page, or not at all. So it is asked for here first, and dropped.
  const stopper = new AbortController();
  try {
    await request(ids ? "POST" : "GET", "download", {
      params,
      body: ids && { ids },
      signal: stopper.signal,
      token,
    });
  } catch (error) {
    return toast(error.message);
  }
  stopper.abort();
  if (ids) submit(address("download/form"), { name: "ids", value: ids.join() });
  else el("a", { href: address("download", params), download: true }).click();
  toast("The download has begun.");
}

function submit(action, field) {
  const form = el("form", { method: "post", action, hidden: true }, el("input", field));
  document.body.append(form);
  form.submit();
  form.remove();
}
