// What runs and waits now.
import { useGet } from '../api/hooks';
import { Badge } from '../ui/badge';
import { Loaded, Notice } from '../ui/feedback';
import { count, memory, plural } from '../ui/format';
import { Card, Empty, Fact, Prose } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { AccountLink } from './accounts';
import type { FleetNode, ServiceLoad, Share } from './types';

const mib = (amount: number): string => memory(1024 * amount);

const COUNTS: [keyof Share, string][] = [
  ['running', 'Running'], ['queued', 'Queued'], ['requests', 'Requests'], ['sessions', 'Sessions'],
  ['background_running', 'Background, running'], ['background_queued', 'Background, queued'],
];

const SHARES: Column<Share & { name?: string }>[] = [
  { title: 'Account', kind: 'text', cell: ({ name }) => (name ? <AccountLink name={name} /> : 'All accounts') },
  ...COUNTS.map(([name, title]): Column<Share> => ({ title, kind: 'number', cell: (share) => count(share[name]) })),
];

const NODES: Column<FleetNode>[] = [
  { title: 'Node', cell: (node) => node.name },
  { title: 'State', cell: (node) => <Badge word={node.state} /> },
  { title: 'Running', kind: 'number', cell: (node) => count(node.running) },
  { title: 'CPUs', kind: 'number', cell: (node) => count(node.cpus) },
  { title: 'Memory', kind: 'number', cell: (node) => mib(node.memory_mb) },
  { title: 'GPUs', kind: 'number', cell: (node) => count(node.gpus) },
  { title: 'Languages', kind: 'number', cell: (node) => count(node.languages) },
  { title: 'Isolation', cell: (node) => node.isolation.join(', ') },
  { title: 'Remark', kind: 'text', cell: (node) => node.message && `It ${node.message}.` },
];

function Gauge({ label, value, most, format = count }: {
  label: string; value: number; most: number; format?: (value: number) => string;
}) {
  return (
    <Fact label={label} note={<><progress aria-hidden="true" max={most || 1} value={value} />of {format(most)}</>}>
      {format(value)}
    </Fact>
  );
}

function Nodes({ fleet }: Pick<ServiceLoad, 'fleet'>) {
  const history = fleet
    && `${plural(fleet.redeliveries, 'step')} redelivered, ${count(fleet.abandoned_steps)} abandoned`;
  return (
    <Card title="Nodes" flush actions={history && <span class="hint">{history}</span>}>
      {fleet?.nodes.length
        ? <Table label="List of nodes" columns={NODES} rows={fleet.nodes} />
        : <Empty title={fleet ? 'No node is connected' : 'This machine runs every sandbox itself'} />}
    </Card>
  );
}

export function LoadNow() {
  const draw = (load: ServiceLoad) => (
    <>
      {!load.ready && <Notice tone="ours">Nothing can run: <Prose text={load.message ?? ''} /></Notice>}
      <dl class="tiles gauges">
        <Gauge label="Busy CPUs" value={load.busy_cpus} most={load.cpus} format={String} />
        <Gauge label="Memory" value={load.used_memory_mb} most={load.memory_mb} format={mib} />
        <Gauge label="Sandboxes" value={load.running} most={load.max_sandboxes} />
        <Gauge label="Requests in progress" value={load.requests} most={load.max_waiting} />
      </dl>
      <Card title="Busiest accounts" flush actions={<span class="hint">Updated every few seconds</span>}>
        <Table label="Load by account" columns={SHARES} rows={load.accounts} total={load} />
      </Card>
      <Nodes fleet={load.fleet} />
    </>
  );
  return <Loaded load={useGet<ServiceLoad>('service/load', () => true)}>{draw}</Loaded>;
}
