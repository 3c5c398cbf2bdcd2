import { API } from './client';

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** A command for a POSIX shell. It names a variable, so that the key stays out of whatever it is pasted into. */
export function curl(method: string, route: string, withKey: boolean, body?: unknown): string {
  const implied = body === undefined ? 'GET' : 'POST';
  return [
    `curl ${method === implied ? '' : `-X ${method} `}${quoted(location.origin + API + route)}`,
    ...(withKey ? ['-H "Authorization: Bearer $PROCTOR_KEY"'] : []),
    ...(body === undefined ? [] : [`-d ${quoted(JSON.stringify(body))}`]),
  ].join(' \\\n  ');
}
