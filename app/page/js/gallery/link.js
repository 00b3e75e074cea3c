// A share's link, `share.html#TOKEN?like=7&open=9`, and calls to the server with its token.

import { address, request } from "../api.js";
import { queryString } from "../route.js";

export const tokenInLink = () => location.hash.slice(1).split("?")[0];
export const paramsInLink = () => Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
export const linkTo = (params) => `#${tokenInLink()}${queryString(params)}`;

export const withShare = (params) => ({ ...params, share: tokenInLink() });
export const addressOf = (path, params) => address(path, withShare(params));

/** An owner's token in this tab is not sent: they are to see what the holder does. */
export async function ask(path, params, body) {
  const response = await request(body ? "POST" : "GET", path, {
    params: withShare(params),
    body,
    token: null,
  });
  return response.json();
}
