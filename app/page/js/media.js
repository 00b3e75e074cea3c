// An image at its best: the thumbnail at once, then the preview, then a player if the browser can play it.

import { originalOf, request } from "./api.js";
import { el, fill, retry } from "./dom.js";
import { nameOf } from "./format.js";
import { mayI } from "./server.js";

// By the preview's X-Original.
const OUT_OF_REACH = {
  missing: "The file is no longer in its folder: it was moved or deleted, or its drive is offline.",
  changed: "The file has changed since it was indexed.",
  unreadable: "The file cannot be read just now.",
};
// A seek to this lands on the first frame.
const EARLIEST_S = 0.001;
const UNPLAYABLE =
  "This browser cannot play this video, so this is one frame of it. Download it to watch it.";

/** `explain(text, isOutOfReach)` is told why it shows less than the file holds. It loads until `signal` aborts. */
export function mediaOf(image, signal, explain) {
  const still = el("img", { src: image.thumbnail_url, alt: nameOf(image) });
  const node = el("div.media", still);

  async function load() {
    const response = await request("GET", `images/${image.id}/preview`, {
      params: { frame: image.frame },
      signal,
    });
    const lack = OUT_OF_REACH[response.headers.get("X-Original")];
    if (lack) return explain(`${lack} This is its thumbnail.`, true);
    const url = (still.src = URL.createObjectURL(await response.blob()));
    signal.addEventListener("abort", () => URL.revokeObjectURL(url));
    if (image.kind === "video" && mayI("read")) play();
  }

  function play() {
    const refuse = () => {
      if (signal.aborted) return;
      video.pause();
      fill(node, still);
      explain(UNPLAYABLE, false);
    };
    const video = el("video", {
      src: originalOf(image),
      poster: still.src,
      controls: true,
      playsinline: true,
      preload: "metadata",
      onerror: refuse,
      // With only its sound's codec known, a browser reports no error, and plays it blind.
      onloadedmetadata: () =>
        video.videoWidth ? cue(video, image.time_s ?? 0).then(() => fill(node, video)) : refuse(),
    });
    signal.addEventListener("abort", () => (video.removeAttribute("src"), video.load()));
  }

  function start() {
    const again = () => (explain("", false), start());
    const fail = (error) => explain([error.message, " ", retry(error, again)], error.status === 404);
    load().catch((error) => signal.aborted || fail(error));
  }

  start();
  return node;
}

/** Moves a player to so many seconds after its first frame, and notes that moment in `video.cuedAt`. */
async function cue(video, seconds) {
  const seek = (time) =>
    new Promise((resolve) => {
      video.addEventListener("seeked", resolve, { once: true });
      video.currentTime = time;
    });
  if (!video.currentTime) return void (video.currentTime = video.cuedAt = seconds);

  // The first timestamp is not zero, and Chromium counts from the file's zero. It seeks no further than the
  // duration, which for an MP4 leaves out the late start and grows only as the frames are read.
  await seek(EARLIEST_S);
  video.cuedAt = video.currentTime + seconds;
  for (let reached = 0; reached < Math.min(video.duration, video.cuedAt); ) {
    reached = Math.min(video.duration, video.cuedAt);
    await seek(reached);
  }
}
