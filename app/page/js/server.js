// What the server has and allows.

import { get } from "./api.js";

const LEVELS = ["none", "search", "read", "write"];

/** The body of /api/page, with that of /api/info as `info` where it may be read. */
export const server = { access: "none", tile_url: null, tile_credit: "", samples: [], info: null };

export const mayI = (level) => LEVELS.indexOf(server.access) >= LEVELS.indexOf(level);

export async function connect() {
  Object.assign(server, await get("page"));
  server.info = mayI("search") ? await get("info") : null;
}

/** Tells the page that the collection, or the right to it, is no longer what the views show. */
export const announceChange = () => dispatchEvent(new Event("lookalike:change"));
