import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { useGet } from '../api/hooks';
import { href, navigate } from '../shell/router';
import { FormDialog } from '../ui/dialog';
import { writeDraft } from '../ui/draft';
import { Loaded, Notice } from '../ui/feedback';
import { count, moment, plural, size } from '../ui/format';
import { Icon } from '../ui/icon';
import { Card, InputField, NAME_RULE, Page } from '../ui/layout';
import { type Column, Table } from '../ui/table';
import { type Dataset, datasetRoute, findDataset, layoutOf, type Listing, pageOf } from './api';
import { auditName } from './auditing';
import { UploadOutcome, UploadUnderWay, useUpload } from './upload';

const COLUMNS: Column<Dataset>[] = [
  { title: 'Name', kind: 'text', cell: ({ name }) => <a href={pageOf(name)}>{name}</a> },
  { title: 'Layout', cell: ({ type }) => layoutOf(type) },
  { title: 'Owner', cell: ({ owner }) => (owner === 'account' ? 'This account' : 'The operator') },
  { title: 'Problems', kind: 'number', cell: ({ rows }) => count(rows) },
];

function NewDataset({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState('');
  const proceed = async (): Promise<void> => {
    const found = await findDataset(name);
    if (found) throw new Error(`There is a dataset named \`${found.name}\` already.`);
    navigate(pageOf(name, 'new'));
  };
  return (
    <FormDialog title="New dataset" verb="Write its first problem" submit={proceed} onClose={onClose}>
      <InputField label="Name" hint="Letters, digits and _.-" {...NAME_RULE} maxLength={127} value={name}
        onText={setName} />
    </FormDialog>
  );
}

export function DeleteDataset({ name, what, onClose, onDone }: {
  name: string; what: string; onClose: () => void; onDone: () => void;
}) {
  return (
    <FormDialog title={`Delete ${name}?`} verb="Delete dataset" danger onClose={onClose}
      submit={() => call('DELETE', datasetRoute(name)).then(() => writeDraft(auditName(name), undefined)).then(onDone)}>
      <p>This deletes {what}, and cannot be undone. Episodes that are under way keep their problems.</p>
    </FormDialog>
  );
}

function Interrupted({ listing, onDropped }: { listing: Listing; onDropped: () => void }) {
  const [dropping, setDropping] = useState<string>();
  // Dropping it would delete that dataset too.
  const isLive = (name: string) => listing.datasets.some((each) => each.name === name && each.owner === 'account');
  return (
    <>
      {listing.interrupted_imports.map(({ name, problems, updated_at }) => (
        <Notice key={name}>
          An import of <strong>{name}</strong> has not finished: it had {plural(problems, 'problem')} at{' '}
          {moment(updated_at)}. They count against the quota until it expires, or other files are imported there.{' '}
          {!isLive(name) && <button type="button" class="small" onClick={() => setDropping(name)}>Drop it</button>}
        </Notice>
      ))}
      {dropping && (
        <DeleteDataset name={dropping} what="the unfinished import" onClose={() => setDropping(undefined)}
          onDone={() => (setDropping(undefined), onDropped())} />
      )}
    </>
  );
}

function Listed({ full }: { full: boolean }) {
  const load = useGet<Listing>('datasets');
  const draw = (listing: Listing) => {
    const { used_bytes: used, max_bytes: most } = listing.storage;
    return (
      <>
        {full && <Interrupted listing={listing} onDropped={load.reload} />}
        <Card title={plural(listing.datasets.length, 'dataset')} flush
          actions={<span class="hint">{size(used)}{most !== null && ` of ${size(most)}`} of storage used</span>}>
          <Table label="Datasets" columns={COLUMNS} rows={listing.datasets} />
        </Card>
      </>
    );
  };
  return <Loaded load={load}>{draw}</Loaded>;
}

export function DatasetList({ full }: { full: boolean }) {
  const [creating, setCreating] = useState(false);
  const upload = useUpload();
  return (
    <Page title="Datasets" lead="Problems that are stored once, and judged by name." actions={full && (
      <>
        <button type="button" onClick={() => setCreating(true)}><Icon name="add" />New dataset</button>
        <a class="button primary" href={href('upload')}><Icon name="upload" />Upload</a>
      </>
    )}>
      <UploadUnderWay />
      <UploadOutcome />
      <Listed key={upload.running} full={full} />
      {creating && <NewDataset onClose={() => setCreating(false)} />}
    </Page>
  );
}
