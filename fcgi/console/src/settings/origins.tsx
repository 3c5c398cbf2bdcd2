import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { useAction } from '../api/hooks';
import type { Settings } from '../api/types';
import { useDraft } from '../ui/draft';
import { Problem } from '../ui/feedback';
import { Card, Field, onSubmit } from '../ui/layout';

const textOf = (settings: Settings) => settings.allowed_origins.join('\n');

export function Origins({ settings }: { settings: Settings }) {
  const [saved, setSaved] = useState(() => textOf(settings));
  const [text, setText, forget] = useDraft('settings.origins', saved);
  const [hasSaved, setHasSaved] = useState(false);
  const action = useAction();
  const edited = text !== saved;
  const save = () => edited && action.run(async () => {
    const body = { allowed_origins: text.split(/\s+/).filter(Boolean) };
    setSaved(textOf(await call<Settings>('PATCH', 'settings', { body })));
    forget();
    setHasSaved(true);
  });
  return (
    <form onSubmit={onSubmit(save)}>
      <Card title="Web pages" flush class="options">
        <Field label="Allowed origins" hint={`Pages at these origins may call with this account's keys, one origin to a
          line. Anyone who opens a page can read its key, so give it one of scope run.`}>
          {(tie) => (
            <textarea {...tie} rows={3} spellcheck={false} placeholder="https://app.example.com" value={text}
              onInput={(event) => setText(event.currentTarget.value)} />
          )}
        </Field>
        <Problem error={action.error} />
        <footer class="card-foot">
          <span class="hint" role="status">{edited ? 'Unsaved changes' : hasSaved && 'Saved'}</span>
          <button class="primary" aria-disabled={!edited || action.busy}>Save origins</button>
        </footer>
      </Card>
    </form>
  );
}
