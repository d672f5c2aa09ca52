/** Requests: typed from the OpenAPI document, retried where that is safe, and failing by throwing. */

import createClient, { type Client } from "openapi-fetch";
import type { paths } from "./schema.js";

export type Api = Client<paths>;

const PAUSES_MS = [250, 1000, 3000];
const LONGEST_PAUSE_MS = 30_000;
const PASSING = [429, 502, 503, 504];

/** The server's refusal. `code` is for programs, such as "not_found" or "secret_refused". */
export class WellkeptError extends Error {
  override name = "WellkeptError";

  constructor(
    message: string,
    readonly status: number,
    readonly code: string,
    /** Finds the request in the server's log. */
    readonly requestId?: string,
  ) {
    super(message);
  }
}

export function connect(baseUrl: string, headers: Record<string, string>, send: typeof fetch): Api {
  // Following a redirect would take the key to wherever it points.
  return createClient<paths>({ baseUrl, headers, redirect: "manual", fetch: (r) => persist(r, send) });
}

/** Headers that make a request safe to repeat. Only these requests and GETs are retried. */
export function once(key: string = crypto.randomUUID()) {
  return { "Idempotency-Key": key };
}

/** The body of an answer. It is always there, since a failure has thrown. */
export async function body<T>(answer: Promise<{ data?: T }>): Promise<T> {
  return (await answer).data as T;
}

async function persist(request: Request, send: typeof fetch): Promise<Response> {
  const repeatable = request.method === "GET" || request.headers.has("Idempotency-Key");
  for (const pause of repeatable ? PAUSES_MS : []) {
    const response = await send(request.clone()).catch(() => request.signal.throwIfAborted());
    const wait = Math.max(pause, 1000 * Number(response?.headers.get("Retry-After") ?? 0) || 0);
    if (response && (!PASSING.includes(response.status) || wait > LONGEST_PAUSE_MS)) {
      return checked(response);
    }
    await response?.arrayBuffer().catch(() => {});
    await sleep(wait, request.signal);
  }
  return checked(await send(request));
}

async function sleep(ms: number, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await new Promise((resume) => {
    const timer = setTimeout(resume, ms);
    signal.addEventListener("abort", () => resume(clearTimeout(timer)), { once: true });
  });
  signal.throwIfAborted();
}

async function checked(response: Response): Promise<Response> {
  if (response.ok) return response;
  const { detail, code } = await response.json().catch(() => ({}));
  const message = detail ?? `The server answered ${response.status}, and not as wellkept does.`;
  const requestId = response.headers.get("X-Request-ID") ?? undefined;
  throw new WellkeptError(message, response.status, code ?? "unexpected", requestId);
}
