// Starting an episode, once.
import type { ComponentChildren } from 'preact';
import { ApiError, call, randomId } from '../api/client';
import { type Action, useAction } from '../api/hooks';
import { href, navigate } from '../shell/router';
import { readDraft, writeDraft } from '../ui/draft';
import { Problem } from '../ui/feedback';
import { money } from '../ui/format';
import { Icon } from '../ui/icon';
import type { Episode } from './types';

/**
 * The idempotency key is kept until a reply has come. So if one is lost and the button is pressed again, even after a
 * reload, the same episode comes back and is charged once.
 */
async function post(subject: string, text: string): Promise<Episode> {
  const draft = `starting.${subject}`;
  const key = readDraft<string>(draft) ?? randomId();
  writeDraft(draft, key);
  const episode = await call<Episode>('POST', 'episodes', { text, headers: { 'Idempotency-Key': key } })
    .catch((error: unknown) => {
      if (!(error instanceof ApiError && error.code === 'idempotency_conflict')) throw error;
    });
  writeDraft(draft, undefined);
  // The key had started an episode of an earlier answer.
  return episode ?? post(subject, text);
}

/** `bodyOf` gives the JSON, and throws if there is nothing to start with. */
export function useStart(subject: string, bodyOf: () => string): [Action, () => void] {
  const action = useAction();
  return [action, () => action.run(async () => {
    const from = location.href;
    const { id } = await post(subject, bodyOf());
    if (location.href === from) navigate(href('episodes', id));
  })];
}

export const greatestPrice = (micros: number | null): string =>
  (micros === null ? 'The price is unavailable.' : `It costs at most ${money(micros)}.`);

export function StartFooter({ action, disabled, onStart, children }: {
  action: Action; disabled: boolean; onStart: () => void; children: ComponentChildren;
}) {
  return (
    <>
      <Problem error={action.error} />
      <footer class="card-foot">
        <span class="hint" role="status">{children}</span>
        <button type="button" class="primary" disabled={disabled} aria-disabled={action.busy} onClick={onStart}>
          <Icon name="run" />Start episode
        </button>
      </footer>
    </>
  );
}
