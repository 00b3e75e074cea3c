// What is searched for: an upload, one of the collection's images, or a sentence and examples alone.

import { fetchFile, form, get, post, previewOf, request } from "./api.js";
import { nameOf } from "./format.js";
import { server } from "./server.js";

// Uploads stay in this tab alone, so that Back can return to them.
const uploads = new Map();

export function remember(file) {
  const key = Math.random().toString(36).slice(2, 8);
  uploads.set(key, file);
  return key;
}

async function fetchSample({ url, name }) {
  const blob = await (await fetchFile(url, name)).blob();
  return new File([blob], name, { type: blob.type });
}

/** The query that an address names; null for an upload that this tab no longer has. */
export async function queryAt({ params: { upload, sample, like, like_frame, text, more } }) {
  if ((text || more) && !(upload || sample || like)) return new SentenceAlone();
  if (like) return new Member(await get(`images/${Number(like)}`, { frame: like_frame }));
  const offered = server.samples.find(({ name }) => name === sample);
  const file = offered ? await fetchSample(offered) : uploads.get(upload);
  return file ? new Upload(file) : null;
}

class Upload {
  #frames = {};

  constructor(file) {
    this.file = file;
    this.name = file.name;
    this.picture = this.#preview();
  }

  /** As `picture`, for the frame that matched a result. */
  pictureFor({ query_frame: frame }) {
    if (frame == null) return this.picture;
    this.#frames[frame] ??= this.#preview(frame).catch((error) => {
      delete this.#frames[frame];
      throw error;
    });
    return this.#frames[frame];
  }

  /** A URL that the browser can show, and the original's upright size. */
  async #preview(frame) {
    // Browsers agree with the server on which way up a JPEG is. Other formats are left to the server.
    if (this.file.type === "image/jpeg" && frame == null) {
      const image = Object.assign(new Image(), { src: URL.createObjectURL(this.file) });
      const shown = await image.decode().then(
        () => true,
        () => false,
      );
      if (shown) return { url: image.src, width: image.naturalWidth, height: image.naturalHeight };
    }
    const response = await request("POST", "preview", { params: { frame }, body: form({ file: this.file }) });
    const [width, height] = ["X-Width", "X-Height"].map((name) => Number(response.headers.get(name)));
    return { url: URL.createObjectURL(await response.blob()), width, height };
  }

  analyze(params, signal) {
    return post("analyze", { params, signal, body: form({ file: this.file }) });
  }

  search(params, signal) {
    return post("search", { params, signal, body: form({ file: this.file }) });
  }

  objects(params) {
    return post("objects", { params, body: form({ file: this.file }) });
  }

  compare(params, signal) {
    return post("compare", { params, signal, body: form({ a: this.file }) });
  }
}

/** It has no `picture`. The sentence and the examples are among the parameters. */
class SentenceAlone {
  async analyze(params, signal) {
    return { search: await this.search(params, signal), classify: null, geocode: null };
  }

  search(params, signal) {
    return get("search", params, signal);
  }
}

class Member {
  constructor(image) {
    this.image = image;
    this.name = nameOf(image);
    this.picture = Promise.resolve({ url: previewOf(image), width: image.width, height: image.height });
  }

  pictureFor() {
    return this.picture;
  }

  async analyze(params, signal) {
    const [path, frame] = [`images/${this.image.id}`, this.image.frame];
    // Its label and place may have been edited.
    const asked = [get(`${path}/analysis`, { ...params, frame }, signal), get(path, { frame }, signal)];
    const [analysis, image] = await Promise.all(asked);
    this.image = image;
    return analysis;
  }

  search(params, signal) {
    return get(`images/${this.image.id}/similar`, { ...params, frame: this.image.frame }, signal);
  }

  objects(params) {
    return get(`images/${this.image.id}/objects`, { ...params, frame: this.image.frame });
  }

  compare(params, signal) {
    return post("compare", { params: { ...params, a_id: this.image.id, a_frame: this.image.frame }, signal });
  }
}
