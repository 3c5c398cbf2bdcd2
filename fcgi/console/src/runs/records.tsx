// A table of execution records, for every page that lists them.
import type { Execution } from '../api/types';
import { href } from '../shell/router';
import { Badge } from '../ui/badge';
import { words } from '../ui/format';
import { Fact } from '../ui/layout';
import { type Column, Table } from '../ui/table';

/** Without a verdict it is the status, but a cancellation is no error of the program's. */
export const outcomeOf = ({ status, reason }: Execution, verdict?: string | null) =>
  <Badge word={verdict ?? (reason === 'cancelled' ? reason : status)} />;

const details = ({ id, reason, episode, language, passed, total, kept }: Execution) => (
  <dl class="facts">
    <Fact label="Id"><a class="id" href={href('runs', id)}>{id}</a></Fact>
    {language && <Fact label="Language">{language}</Fact>}
    {passed !== null && <Fact label="Cases passed">{passed} of {total}</Fact>}
    {reason && <Fact label="Reason">{words(reason)}</Fact>}
    {episode && <Fact label="Episode"><a class="id" href={href('episodes', episode)}>{episode}</a></Fact>}
    <Fact label="Code and output">{kept ? 'Kept' : 'Not kept'}</Fact>
  </dl>
);

/** Each row starts with its time, which leads to the run's page. */
export function RecordTable({ label, time, columns, rows }: {
  label: string; time: (time: string) => string; columns: Column<Execution>[]; rows: Execution[];
}) {
  const started: Column<Execution> = {
    title: 'Started', cell: (record) => <a href={href('runs', record.id)}>{time(record.created_at)}</a>,
  };
  return <Table key={rows[0]?.id} label={label} columns={[started, ...columns]} rows={rows} details={details} />;
}
