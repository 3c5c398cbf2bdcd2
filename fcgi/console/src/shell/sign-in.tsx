import { useState } from 'preact/hooks';
import { call } from '../api/client';
import { useAction } from '../api/hooks';
import { keepKey } from '../api/key';
import { Notice, Problem } from '../ui/feedback';
import { InputField, onSubmit } from '../ui/layout';
import { href } from './router';

/** With `keepsWork`, cancelling gives that work up. */
export function SignIn({ notice, error, keepsWork, onDone, onCancel }: {
  notice?: string; error?: Error; keepsWork: boolean; onDone: () => void; onCancel?: () => void;
}) {
  const [text, setText] = useState('');
  const [remember, setRemember] = useState(false);
  const action = useAction();
  const signIn = () => action.run(async () => {
    const key = text.trim();
    // Anything else could not be sent in a header.
    if (!/^[!-~]+$/.test(key)) throw new Error('That is not a key. A key starts with `pk_` and has no spaces.');
    await call('GET', 'account', { key });
    keepKey(key, remember);
    onDone();
  });
  return (
    <main class="front">
      <form class="card front-card" onSubmit={onSubmit(signIn)}>
        <img src={href('icon.svg')} width={44} height={44} alt="" />
        <h1>Sign in to Proctor</h1>
        {notice && !action.error && <Notice>{notice}</Notice>}
        {keepsWork && <p class="muted">What you typed is kept. Sign in to the same account to get it back.</p>}
        <InputField label="API key" hint={<><code>proctor account add NAME</code> prints one.</>} type="password"
          required autoComplete="current-password" placeholder="pk_…" autoFocus value={text} onText={setText} />
        <label class="row">
          <input type="checkbox" checked={remember} onChange={(event) => setRemember(event.currentTarget.checked)} />
          Remember it in this browser
        </label>
        <Problem error={action.error ?? error} />
        <button class="primary" aria-disabled={action.busy}>Sign in</button>
        {onCancel && (
          <button type="button" onClick={onCancel}>
            {keepsWork ? 'Discard it and sign out' : 'Continue without a key'}
          </button>
        )}
        <a href={href('reference')}>Read the API reference</a>
      </form>
    </main>
  );
}
