import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { useAction } from '../api/hooks';
import type { Settings } from '../api/types';
import { useDraft } from '../ui/draft';
import { Problem } from '../ui/feedback';
import { money } from '../ui/format';
import { Card, Field, onSubmit } from '../ui/layout';
import { NumberField } from '../ui/number-field';
import { amountText, decimalText, readAmount, readDecimal } from '../ui/typed';

const formOf = (settings: Settings) => ({
  allow: settings.allow_new_episodes,
  seconds: decimalText(settings.max_task_seconds),
  spend: settings.monthly_spend_limit_micros === null ? '' : amountText(settings.monthly_spend_limit_micros),
});

type Form = ReturnType<typeof formOf>;

/** Only what was edited: a limit that follows the plan must go on following it. */
function changes(before: Form, after: Form): Partial<Record<keyof Settings, unknown>> {
  return {
    ...(after.allow !== before.allow && { allow_new_episodes: after.allow }),
    ...(after.seconds !== before.seconds && { max_task_seconds: readDecimal(after.seconds).value ?? null }),
    ...(after.spend !== before.spend && { monthly_spend_limit_micros: readAmount(after.spend).value ?? null }),
  };
}

export function Limits({ settings }: { settings: Settings }) {
  const [saved, setSaved] = useState(() => formOf(settings));
  // Only what was touched, so that a draft cannot undo a change made elsewhere to the rest.
  const [edits, setEdits, forget] = useDraft<Partial<Form>>('settings.limits', {});
  const form = { ...saved, ...edits };
  const [hasSaved, setHasSaved] = useState(false);
  const action = useAction();
  const body = changes(saved, form);
  const edited = Object.keys(body).length > 0;
  const save = () => edited && action.run(async () => {
    setSaved(formOf(await call<Settings>('PATCH', 'settings', { body })));
    forget();
    setHasSaved(true);
  });
  const { max_timeout_seconds: mostSeconds, max_monthly_spend_micros: mostSpend } = settings.plan;
  // The server would refuse it too, but in micros.
  const readSpend = (text: string) => {
    const reading = readAmount(text);
    return mostSpend && (reading.value ?? 0) > mostSpend ? { error: `The plan allows ${money(mostSpend)}.` } : reading;
  };
  return (
    <form onSubmit={onSubmit(save)}>
      <Card title="Limits" flush class="options">
        <Field label="Allow new episodes" hint="When this is off, episodes that have started still finish.">
          {(tie) => (
            <input {...tie} type="checkbox" role="switch" checked={form.allow}
              onChange={(event) => setEdits({ ...edits, allow: event.currentTarget.checked })} />
          )}
        </Field>
        <NumberField label="Maximum task duration" read={readDecimal}
          hint={`In seconds. A new episode with a longer task is refused, never
          shortened. Empty means the plan's ${mostSeconds}.`}
          value={form.seconds} onText={(seconds) => setEdits({ ...edits, seconds })} />
        <NumberField label="Monthly spending limit" hint={`Once it is reached, no more priced work starts this month.
          Empty means ${mostSpend ? `the plan's ${money(mostSpend)}` : 'no limit'}.`}
          read={readSpend} placeholder="No limit"
          value={form.spend} onText={(spend) => setEdits({ ...edits, spend })} />
        <Problem error={action.error} />
        <footer class="card-foot">
          <span class="hint" role="status">{edited ? 'Unsaved changes' : hasSaved && 'Saved'}</span>
          <button class="primary" aria-disabled={!edited || action.busy}>Save changes</button>
        </footer>
      </Card>
    </form>
  );
}
