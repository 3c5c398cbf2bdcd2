import type { ComponentChildren } from 'preact';
import type { Load } from '../api/hooks';
import { Prose } from './layout';

export function Notice({ tone = 'warn', children }: { tone?: 'warn' | 'ours' | 'plain'; children: ComponentChildren }) {
  return <div class={`notice ${tone}`}><p>{children}</p></div>;
}

export function Problem({ error, retry }: { error?: Error; retry?: () => void }) {
  return error ? (
    <div class="notice bad" role="alert">
      <p><Prose text={error.message} /></p>
      {retry && <button type="button" class="small" onClick={retry}>Try again</button>}
    </div>
  ) : null;
}

export function Loading({ children = 'Loading…' }: { children?: string }) {
  return <div class="loading" role="status"><span class="spinner" />{children}</div>;
}

/** A refresh that fails leaves the earlier data in view, under its error. */
export function Loaded<T>({ load, children }: { load: Load<T>; children: (data: T) => ComponentChildren }) {
  return (
    <>
      <Problem error={load.error} retry={load.reload} />
      {load.data === undefined ? !load.error && <Loading /> : children(load.data)}
    </>
  );
}
