import { usePaged } from '../api/hooks';
import type { Execution } from '../api/types';
import { href } from '../shell/router';
import { Badge } from '../ui/badge';
import { Loaded } from '../ui/feedback';
import { utcMoment, words } from '../ui/format';
import { Card, Empty, Fact } from '../ui/layout';
import { CHARGE, type Column, MEASUREMENTS, Pager, Table } from '../ui/table';
import { type Period, queryOf } from './period';

const COLUMNS: Column<Execution>[] = [
  { title: 'Started', cell: (record) => utcMoment(record.created_at) },
  { title: 'Status', cell: (record) => <Badge word={record.reason === 'cancelled' ? record.reason : record.status} /> },
  { title: 'Cleanup', cell: (record) => <Badge word={record.cleanup_status} /> },
  { title: 'Route', cell: (record) => record.route },
  { title: 'Language', cell: (record) => record.language ?? 'none' },
  ...MEASUREMENTS,
  CHARGE,
];

const details = ({ id, reason, episode }: Execution) => (
  <dl class="facts">
    <Fact label="Id"><a class="id" href={href('runs', id)}>{id}</a></Fact>
    {reason && <Fact label="Reason">{words(reason)}</Fact>}
    {episode && <Fact label="Episode"><a class="id" href={href('episodes', episode)}>{episode}</a></Fact>}
  </dl>
);

export function Records({ period }: { period: Period }) {
  const load = usePaged<Execution>(`executions?${queryOf(period)}`, 15);
  return (
    <Card title="Execution records" flush actions={<Pager {...load} />}>
      <Loaded load={load}>
        {(rows) => (rows.length
          ? <Table key={rows[0]?.id} label="Executions" columns={COLUMNS} rows={rows} details={details} />
          : <Empty title="No records in this period">Each run leaves one, which is kept for a limited time.</Empty>)}
      </Loaded>
    </Card>
  );
}
