import { parseReply } from './json';
import { currentKey } from './key';
import { transfer, type Upload } from './transfer';

export const API = '/api/sandbox/';

/** Sent on `window` when the key in use stops working. */
export const KEY_REFUSED = 'proctor-key-refused';

/** Sent on `window` when anything but a GET has been answered. Its `detail` is the code of a refusal, or null. */
export const ANSWERED = 'proctor-answered';

export class ApiError extends Error {
  /** `status` is 0 when no reply came. */
  constructor(message: string, readonly status: number, readonly code?: string) {
    super(message);
  }
}

export interface Options {
  /** Read what a user typed into it with parseExact(), not JSON.parse(). */
  body?: unknown;
  /** JSON that is sent as it stands. */
  text?: string;
  /** A file that is sent in place of JSON. */
  upload?: Upload;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** In place of the key in use; null for none. */
  key?: string | null;
}

interface Refusal {
  detail?: string | { loc: (string | number)[]; msg: string }[];
  code?: string;
}

function refusalError({ detail, code }: Refusal, status: number): ApiError {
  const message = Array.isArray(detail)
    ? detail.map(({ loc, msg }) => (loc.length > 1 ? `${loc.slice(1).join('.')}: ${msg}` : msg)).join('\n')
    : detail;
  return new ApiError(message ?? `The server answered with status ${status}.`, status, code);
}

/** Resolves only to a successful response. */
export async function send(method: string, route: string, options: Options = {}): Promise<Response> {
  const key = options.key === undefined ? currentKey() : options.key;
  const body = options.text ?? JSON.stringify(options.body);
  const headers = { ...options.headers };
  if (key) headers.Authorization = `Bearer ${key}`;
  if (body) headers['Content-Type'] = 'application/json';

  const request = { method, headers, body, signal: options.signal, cache: 'no-store' } as const;
  const response = await (options.upload ? transfer(API + route, options.upload, request) : fetch(API + route, request))
    .catch(() => {
      throw new ApiError('The server cannot be reached. Check your connection and try again.', 0);
    });
  const tell = (code?: string) => method !== 'GET' && dispatchEvent(new CustomEvent(ANSWERED, { detail: code }));
  if (response.ok) {
    tell();
    return response;
  }
  const refusal = await response.json().catch(() => ({})) as Refusal;
  if (response.status === 401 && options.key === undefined) {
    dispatchEvent(new Event(KEY_REFUSED));
    // The sign-in form now hides the page, so this is read only once there is a good key again.
    refusal.detail = 'This was not done, because the key had stopped working. Try it again.';
  }
  tell(refusal.code);
  throw refusalError(refusal, response.status);
}

export async function call<T>(method: string, route: string, options?: Options): Promise<T> {
  const response = await send(method, route, options);
  const reply = await response.text().then(parseReply).catch(() => {
    throw new ApiError('The reply was cut short. Try again.', 0);
  }) as T & Refusal;
  // A route that has sent keep-alive spaces can only report a failure under status 200.
  if (typeof reply.detail === 'string' && reply.code) throw refusalError(reply, 503);
  return reply;
}

export const get = <T>(route: string, signal?: AbortSignal): Promise<T> => call('GET', route, { signal });

/** For catch(). */
export function nullIfMissing(error: unknown): null {
  if (error instanceof ApiError && error.status === 404) return null;
  throw error;
}

/** Not randomUUID(), which a page served over plain HTTP does not have. */
export const randomId = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');
