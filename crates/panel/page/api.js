// Requests to the server. Their addresses are relative, and so carry the page's token.

import { find } from "./dom.js";

/** @import { Span } from "./types.js" */

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{ error: string, place?: Span | null }} body
   */
  constructor(status, { error, place }) {
    super(error);
    this.wouldReplace = status === 409;
    /** Where a text is wrong. */
    this.place = place ?? null;
  }
}

/**
 * @param {string} path
 * @param {object} [body]
 */
async function request(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && post).catch(() => null);
  find("stopped").hidden = response !== null && response.status !== 403;
  if (!response) throw new Refusal(0, { error: "screenwarp has stopped" });
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Refusal(response.status, isJson ? await response.json() : { error: await response.text() });
}

/**
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function json(path, body) {
  return (await request(path, body)).json();
}

/**
 * @param {string} path
 * @param {Record<string, number | boolean>} view
 */
export async function pixels(path, view) {
  const query = new URLSearchParams(Object.entries(view).map(([name, value]) => [name, String(value)]));
  const response = await request(`${path}?${query}`);
  const bytes = new Uint8ClampedArray(await response.arrayBuffer());
  return new ImageData(bytes, Number(response.headers.get("picture-width")));
}

/** @param {unknown} error */
export const asRefusal = (error) => (error instanceof Refusal ? error : new Refusal(0, { error: String(error) }));
