import { usePaged } from '../api/hooks';
import type { Execution } from '../api/types';
import { outcomeOf, RecordTable } from '../runs/records';
import { href } from '../shell/router';
import { Badge } from '../ui/badge';
import { Loaded } from '../ui/feedback';
import { utcMoment } from '../ui/format';
import { Card, Empty } from '../ui/layout';
import { CHARGE, type Column, MEASUREMENTS, Pager } from '../ui/table';
import { type Period, queryOf } from './period';

const COLUMNS: Column<Execution>[] = [
  { title: 'Status', cell: (record) => outcomeOf(record) },
  { title: 'Cleanup', cell: (record) => <Badge word={record.cleanup_status} /> },
  { title: 'Route', cell: (record) => record.route },
  { title: 'Language', cell: (record) => record.language ?? 'none' },
  ...MEASUREMENTS,
  CHARGE,
];

export function Records({ period }: { period: Period }) {
  const load = usePaged<Execution>(`executions?${queryOf(period)}`, 15);
  return (
    <Card title="Execution records" flush actions={(
      <><a class="hint" href={`${href('runs')}?${queryOf(period)}`}>Filter in Runs</a><Pager {...load} /></>
    )}>
      <Loaded load={load}>
        {(rows) => (rows.length
          ? <RecordTable label="Executions" time={utcMoment} columns={COLUMNS} rows={rows} />
          : <Empty title="No records in this period">Each run leaves one, which is kept for a limited time.</Empty>)}
      </Loaded>
    </Card>
  );
}
