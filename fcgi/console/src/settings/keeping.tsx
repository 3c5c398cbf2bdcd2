import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { useAction } from '../api/hooks';
import type { Settings } from '../api/types';
import { FormDialog } from '../ui/dialog';
import { Problem } from '../ui/feedback';
import { count, memory, plural } from '../ui/format';
import { Card, Field } from '../ui/layout';

const CHOICES = { none: 'No runs', failures: 'Failed runs', all: 'All runs' };
const DAY_SECONDS = 86_400;

const period = (seconds: number): string =>
  (seconds % DAY_SECONDS ? plural(seconds, 'second') : plural(seconds / DAY_SECONDS, 'day'));

export function Keeping({ settings: loaded }: { settings: Settings }) {
  const [settings, setSettings] = useState(loaded);
  const [isDeleting, setDeleting] = useState(false);
  const [hasSaved, setHasSaved] = useState(false);
  const action = useAction();
  const { max_kept_mb: mostMb, keep_output_seconds: seconds } = settings.plan;
  const save = (keep: string) => action.run(async () => {
    setSettings(await call<Settings>('PATCH', 'settings', { body: { keep } }));
    setHasSaved(true);
  });
  const remove = async (): Promise<void> => {
    await call('DELETE', 'executions/output');
    setSettings(await call<Settings>('GET', 'settings'));
    setDeleting(false);
  };
  return (
    <Card title="Kept runs" flush class="options">
      <Field label="Keep code and output of" hint={mostMb
        ? `So that a run can be opened and replayed. They stay ${seconds ? `for ${period(seconds)}, or ` : ''}until
          newer ones need the room.`
        : 'This server\'s operator has switched keeping off.'}>
        {(tie) => (
          <select {...tie} value={action.busy ? undefined : settings.keep}
            onChange={(event) => save(event.currentTarget.value)}>
            {Object.entries(CHOICES).map(([value, title]) => <option value={value}>{title}</option>)}
          </select>
        )}
      </Field>
      <Problem error={action.error} />
      <footer class="card-foot">
        <span class="hint" role="status">
          {hasSaved && !action.busy && !action.error && 'Saved. '}
          {memory(Math.ceil(settings.kept_bytes / 1024))} of {count(mostMb)} MiB in use
        </span>
        <button type="button" onClick={() => setDeleting(true)}>Delete kept runs</button>
      </footer>
      {isDeleting && (
        <FormDialog title="Delete the code and output of all runs?" verb="Delete all" danger submit={remove}
          onClose={() => setDeleting(false)}>
          <p>Their records, with the verdicts and charges, stay. They can no longer be replayed.</p>
        </FormDialog>
      )}
    </Card>
  );
}
