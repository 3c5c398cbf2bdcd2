import { type ComponentChildren, Fragment } from 'preact';
import { useState } from 'preact/hooks';
import type { Measured } from '../api/types';
import { alignedMoney, duration, memory } from './format';
import { Icon } from './icon';
import { Value } from './layout';
import { Viewer } from './viewer';

export interface Column<Row> {
  title: string;
  cell: (row: Row, index: number) => ComponentChildren;
  /** "number" aligns to the right, and "text" may wrap. */
  kind?: 'number' | 'text';
}

export const MEASUREMENTS: Column<Measured>[] = [
  { title: 'Time', kind: 'number', cell: (row) => duration(row.execution_time_ms) },
  { title: 'CPU', kind: 'number', cell: (row) => duration(row.cpu_time_ms) },
  { title: 'Memory', kind: 'number', cell: (row) => memory(row.memory_used_kb) },
];

export const CHARGE: Column<{ charge_micros: number | null }> = {
  title: 'Charge', kind: 'number', cell: (row) => alignedMoney(row.charge_micros),
};

const ROWS_AT_ONCE = 100;

/** `details` gives each row a button that unfolds more. `open` is the row that starts unfolded. */
export function Table<Row>({ label, columns, rows, total, details, open }: {
  label: string; columns: Column<Row>[]; rows: Row[]; total?: Row;
  details?: (row: Row, index: number) => ComponentChildren; open?: number;
}) {
  const [unfolded, setUnfolded] = useState(open);
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const cells = (row: Row, index: number) =>
    columns.map(({ kind, cell }) => <td class={kind}><Value>{cell(row, index)}</Value></td>);
  const line = (row: Row, index: number) => (
    <Fragment key={index}>
      <tr>
        {details && (
          <td class="fold">
            <button type="button" class="quiet" aria-label={`Details of row ${index + 1}`}
              aria-expanded={unfolded === index} onClick={() => setUnfolded(unfolded === index ? undefined : index)}>
              <Icon name="chevron" />
            </button>
          </td>
        )}
        {cells(row, index)}
      </tr>
      {unfolded === index && details && (
        <tr class="details"><td colSpan={columns.length + 1}><div class="stack">{details(row, index)}</div></td></tr>
      )}
    </Fragment>
  );
  return (
    <>
      <div class="scroller" tabIndex={0} role="group" aria-label={label}>
        <table>
          <thead>
            <tr>{details && <td />}{columns.map(({ kind, title }) => <th scope="col" class={kind}>{title}</th>)}</tr>
          </thead>
          <tbody>{rows.slice(0, shown).map(line)}</tbody>
          {total && <tfoot><tr>{cells(total, rows.length)}</tr></tfoot>}
        </table>
      </div>
      {rows.length > shown && (
        <footer class="card-foot">
          <span class="hint">{shown} of {rows.length}</span>
          <button type="button" class="small" onClick={() => setShown(shown * 2)}>Show more</button>
        </footer>
      )}
    </>
  );
}

/** `inOrder` is for a list that does not go by age. */
export function Pager({ newer, older, inOrder }: { newer?: () => void; older?: () => void; inOrder?: boolean }) {
  const [back, on] = inOrder ? ['Previous', 'Next'] : ['Newer', 'Older'];
  return newer || older ? (
    <>
      <button type="button" class="small" data-repeats aria-disabled={!newer} onClick={newer}>{back}</button>
      <button type="button" class="small" data-repeats aria-disabled={!older} onClick={older}>{on}</button>
    </>
  ) : null;
}

/** A labelled piece of a program's input or output, of any size; nothing if it is empty. `log` is the viewer's. */
export function Excerpt({ label, text, log }: { label: string; text?: string | null; log?: boolean }) {
  return text ? (
    <figure class="excerpt"><figcaption>{label}</figcaption><Viewer label={label} text={text} log={log} /></figure>
  ) : null;
}
