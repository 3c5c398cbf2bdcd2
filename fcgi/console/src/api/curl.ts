import { API } from './client';

/** Linux refuses an argument of 128 KiB, and a character takes up to three bytes. */
const LONGEST_ARGUMENT = 40_000;

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** JSON allows these raw, but a terminal into which they are pasted would obey or drop them. */
const pasteable = (json: string): string => json.replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]/g,
  (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

export interface Command {
  withKey: boolean;
  /** Sent as JSON. */
  body?: unknown;
  /** Sent as it is, in place of `body`. */
  text?: string;
  /** Prints the reply as it comes. */
  live?: boolean;
  indent?: boolean;
}

/** A command for a POSIX shell. It names a variable, so that the key stays out of whatever it is pasted into. */
export function curl(method: string, route: string, { withKey, body, text, live, indent }: Command): string {
  const data = text ?? (body === undefined ? undefined : pasteable(JSON.stringify(body, null, indent ? 2 : 0)));
  const implied = data === undefined ? 'GET' : 'POST';
  const isPiped = data !== undefined && data.length > LONGEST_ARGUMENT;
  return (isPiped ? `printf %s ${quoted(data)} |\n` : '') + [
    `curl ${live ? '-N ' : ''}${method === implied ? '' : `-X ${method} `}${quoted(location.origin + API + route)}`,
    ...(withKey ? ['-H "Authorization: Bearer $PROCTOR_KEY"'] : []),
    ...(data === undefined ? [] : [isPiped ? '--data-binary @-' : `-d ${quoted(data)}`]),
  ].join(' \\\n  ');
}
