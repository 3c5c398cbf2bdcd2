// A change that would leave no admin key is refused once, and made only when its author has agreed to that.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { ApiError, call } from '../api/client';
import { Field } from '../ui/layout';

export function useLastAdmin(): {
  call: (method: string, route: string, body?: unknown) => Promise<unknown>; consent: ComponentChildren;
} {
  const [agreed, setAgreed] = useState<boolean>();
  const explain = (error: unknown): never => {
    if (!(error instanceof ApiError) || error.code !== 'last_admin') throw error;
    setAgreed(false);
    throw new Error('Nothing was changed, because no admin key would work afterwards. Make another one first.');
  };
  return {
    call: (method, route, body) => call(method, agreed ? `${route}?force=true` : route, { body }).catch(explain),
    consent: agreed !== undefined && (
      <Field label="Lock every admin out" hint="Only a command on the server can then make a new admin key.">
        {(tie) => (
          <input {...tie} type="checkbox" role="switch" checked={agreed}
            onChange={(event) => setAgreed(event.currentTarget.checked)} />
        )}
      </Field>
    ),
  };
}
