/** A wellkept server's memory. Arguments and records are named as in its OpenAPI document. */

import { type Api, body, connect, once } from "./http.js";
import type { components, operations } from "./schema.js";

export { type Api, WellkeptError } from "./http.js";
export type Schemas = components["schemas"];
type Query<Route extends keyof operations> = operations[Route]["parameters"]["query"];

export interface Options {
  url: string;
  apiKey: string;
  /** Another project than its own, for a key that may use any. */
  project?: string;
  fetch?: typeof fetch;
}

export class Memory {
  readonly #options: Options;

  constructor(options: Options) {
    if (!options.apiKey) throw new TypeError("apiKey is missing. `wellkept keys create` makes one.");
    this.#options = options;
  }

  /** One person's memory. Searches and windows also cover the `shared` scopes. */
  user(id: string, { shared = [] }: { shared?: string[] } = {}): User {
    const names = shared.map(encodeURIComponent).join(",");
    return this.#scope({ "X-End-User-ID-Encoded": encoded(id), "X-Read-Shared": names });
  }

  /** A memory that several people share. It has the same calls as a person's. */
  shared(name: string): User {
    return this.#scope({ "X-Shared-Scope": encoded(name) });
  }

  #scope(headers: Record<string, string>): User {
    const { url, apiKey, project, fetch: send = fetch } = this.#options;
    if (project !== undefined) headers["X-Project-ID-Encoded"] = encoded(project);
    return new User(connect(url, { ...headers, "X-API-Key": apiKey }, send));
  }
}

export class User {
  /** `api` reaches every route as this user, as in `api.GET("/v1/stats")`. */
  constructor(readonly api: Api) {}

  /** Keep a fact. The same `key`, or `replaces`, ends the older one. */
  remember(text: string, options?: Omit<Schemas["NewFact"], "text">) {
    return body(this.api.POST("/v1/facts", { body: { ...options, text }, headers: once() }));
  }

  /** Note something that happened. */
  log(text: string, options?: Omit<Schemas["NewEntry"], "text">) {
    return body(this.api.POST("/v1/log", { body: { ...options, text }, headers: once() }));
  }

  /** The best matches by meaning and keyword, best first. */
  recall(query: string, options?: Omit<Schemas["Search"], "query">) {
    return body(this.api.POST("/v1/recall", { body: { ...options, query }, headers: once() }));
  }

  /** A block for the prompt, within a budget. */
  context(query?: string, options?: Omit<Schemas["ContextRequest"], "query">) {
    return body(this.api.POST("/v1/context", { body: { ...options, query }, headers: once() }));
  }

  /** The current facts, fetched a page at a time. */
  async *facts(filters?: Omit<NonNullable<Query<"facts">>, "cursor">) {
    let cursor: string | null | undefined;
    do {
      const page = await body(this.api.GET("/v1/facts", { params: { query: { ...filters, cursor } } }));
      yield* page.items;
      cursor = page.next_cursor;
    } while (cursor);
  }

  /** What holds now and what is open, by topic. */
  profile() {
    return body(this.api.GET("/v1/profile"));
  }

  /** Promote every thread's unread turns, the oldest thread first, as after an import. */
  buildProfile(options?: Schemas["ProfileRequest"]) {
    return body(this.api.POST("/v1/profile/build", { body: options, headers: once() }));
  }

  /** The people and pets in the user's life, with what is known of each. */
  people() {
    return body(this.api.GET("/v1/people"));
  }

  /** Erase an item for good, with its history and its copies. `dry_run` only reports. */
  forget(id: number, query?: Query<"forget">) {
    return body(this.api.DELETE("/v1/items/{id}", { params: { path: { id }, query } }));
  }

  /** Erase everything in this scope. `dry_run` only reports. */
  erase(query?: Query<"erase">) {
    return body(this.api.DELETE("/v1/user", { params: { query } }));
  }

  /** One conversation. It comes to exist with its first message. */
  thread(id: string, settings: ThreadSettings = {}): Thread {
    return new Thread(this.api, id, settings);
  }
}

export type ThreadSettings = Omit<Schemas["NewMessages"], "messages">;

export class Thread {
  readonly #request: { params: { path: { thread: string } }; signal?: AbortSignal };

  constructor(
    readonly api: Api,
    readonly id: string,
    readonly settings: ThreadSettings,
    readonly signal?: AbortSignal,
  ) {
    // A URL loses these segments, however they are encoded.
    if (/^\.{0,2}$/.test(id)) throw new TypeError('A thread\'s id cannot be "", "." or "..".');
    this.#request = { params: { path: { thread: id } }, signal };
  }

  /** The same thread, with calls that stop when `signal` aborts. */
  withSignal(signal?: AbortSignal): Thread {
    return signal ? new Thread(this.api, this.id, this.settings, signal) : this;
  }

  /** Store all of these messages or none. */
  add(...messages: Schemas["Turn"][]) {
    const request = { ...this.#request, body: { ...this.settings, messages }, headers: once() };
    return body(this.api.POST("/v1/threads/{thread}/messages/batch", request));
  }

  /** Store messages and get the window. Calls with one `key` store them only once. */
  turn(messages: Schemas["Turn"][], options?: Schemas["WindowRequest"], key?: string) {
    const given = { ...this.settings, ...options, messages };
    const request = { ...this.#request, body: given, headers: once(key) };
    return body(this.api.POST("/v1/threads/{thread}/turn", request));
  }

  /** What to send to the model now: the recent turns, with what bears on the last. */
  window(options?: Schemas["WindowRequest"]) {
    const request = { ...this.#request, body: options, headers: once() };
    return body(this.api.POST("/v1/threads/{thread}/window", request));
  }

  /** The newest `n` messages, in the order added. */
  last(n: number) {
    const params = { ...this.#request.params, query: { n } };
    return body(this.api.GET("/v1/threads/{thread}/last", { ...this.#request, params }));
  }

  /** Make facts of what must outlive the thread. */
  promote(options?: Schemas["PromotionRequest"]) {
    const request = { ...this.#request, body: options, headers: once() };
    return body(this.api.POST("/v1/threads/{thread}/promote", request));
  }

  /** Erase the thread for good. Promoted facts stay. */
  async delete() {
    await this.api.DELETE("/v1/threads/{thread}", this.#request);
  }
}

function encoded(name: string): string {
  // Else a missing id would be sent as "undefined", and be one user for everybody.
  if (typeof name !== "string" || !name) throw new TypeError("A name or id must be a non-empty string.");
  return encodeURIComponent(name);
}
