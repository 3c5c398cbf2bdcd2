import type { ComponentChildren } from 'preact';
import { count } from '../ui/format';
import { type Mark, Viewer } from '../ui/viewer';
import type { Cut } from './run-types';

/** One of a kept run's texts, which says so if it is not whole. An empty one is left out, unless it has `empty`. */
export function KeptText({ label, text, cut, marks, empty, log }: {
  label: string; text?: string; cut?: Cut; marks?: Mark[]; empty?: ComponentChildren; log?: boolean;
}) {
  if (text === undefined || (!text && !empty)) return null;
  return (
    <figure class="excerpt">
      <figcaption>
        {label}
        {cut && <span class="hint"> · bytes {count(cut.start)} to {count(cut.end)} of {count(cut.bytes)}</span>}
      </figcaption>
      <Viewer label={label} text={text} marks={marks} log={log} empty={<span class="hint">{empty}</span>} />
    </figure>
  );
}
