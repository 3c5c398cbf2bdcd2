// What each account has used in a period.
import { send } from '../api/client';
import { useAction, useGet } from '../api/hooks';
import type { Report } from '../api/types';
import { useQuery } from '../shell/router';
import { download } from '../ui/export';
import { Loaded, Problem } from '../ui/feedback';
import { Icon } from '../ui/icon';
import { Card, Empty } from '../ui/layout';
import { PeriodPicker } from '../usage/page';
import { periodOf, periodText, queryOf } from '../usage/period';
import { ReportTable } from '../usage/report';
import { AccountLink } from './accounts';

const largestFirst = (report: Report<'account'>): Report<'account'> => ({
  ...report,
  rows: [...report.rows].sort((a, b) => (b.charge_micros ?? 0) - (a.charge_micros ?? 0) || b.executions - a.executions),
});

export function ServiceUsage() {
  const period = periodOf(useQuery()[0]);
  const route = `service/usage?${queryOf(period)}&group_by=account`;
  const saving = useAction();
  const save = () => saving.run(async () => {
    const response = await send('GET', `${route}&format=csv`);
    download(`usage-by-account-${period.from}-${period.to}.csv`, await response.blob());
  });
  return (
    <Card title={periodText(period)} flush actions={(
      <>
        <PeriodPicker period={period} />
        <button type="button" onClick={save}><Icon name="download" />Download CSV</button>
      </>
    )}>
      <Problem error={saving.error} />
      <Loaded load={useGet<Report<'account'>>(route)}>
        {(report) => (report.rows.length
          ? <ReportTable group="account" report={largestFirst(report)} named={(name) => <AccountLink name={name} />} />
          : <Empty icon="usage" title="Nothing ran in this period" />)}
      </Loaded>
    </Card>
  );
}
