// The address of a view of runs. Its filters are the API's own parameters.
import { useRef } from 'preact/hooks';
import { type Load, useGet } from '../api/hooks';
import { href } from '../shell/router';

export const LABEL = 'label.';
export const FIELDS = ['problem', 'dataset', 'language', 'route', 'status', 'reason', 'episode', 'kept'];

export const isLabel = (name: string): boolean => name.startsWith(LABEL);

export const titleOf = (field: string): string => (isLabel(field) ? field.slice(LABEL.length) : field);

const isFilter = (name: string): boolean => isLabel(name) || [...FIELDS, 'verdict', 'from', 'to'].includes(name);

/** The filters in the address. Only a label can be empty. */
export const filtersOf = (query: URLSearchParams): [string, string][] =>
  [...query].filter(([name, value]) => isFilter(name) && (value || isLabel(name)));

/** The values that parameters are to have. None takes a parameter away. */
export type Changes = Record<string, string[]>;

function changed(query: URLSearchParams, changes: Changes): URLSearchParams {
  const result = new URLSearchParams(query);
  for (const [name, values] of Object.entries(changes)) {
    result.delete(name);
    for (const value of values) result.append(name, value);
  }
  return result;
}

/** This view with some changes, from its first page unless they name another. */
export function viewWith(changes: Changes): string {
  const query = changed(new URLSearchParams(location.search), { cursor: [], ...changes }).toString();
  return href('runs') + (query && `?${query}`);
}

export const routeOf = (route: string, query: URLSearchParams, changes: Changes = {}): string =>
  `${route}?${changed(new URLSearchParams(filtersOf(query)), changes).toString()}`;

/** Shows the last reply until the next has come, so that a change of filter does not make the page jump. */
export function useSteady<T>(route: string): Load<T> & { stale: boolean } {
  const load = useGet<T>(route);
  const last = useRef<T>();
  if (load.data !== undefined || load.error) last.current = load.data;
  return { ...load, data: last.current, stale: last.current !== load.data };
}
