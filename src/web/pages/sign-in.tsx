import { useEffect, useState } from 'preact/hooks';
import type { SessionView } from '../../server/session.ts';
import { messageOf } from '../../text/errors.ts';
import { call, session } from '../data/api.ts';
import { refresh } from '../data/live.ts';
import { href, usePlace } from '../data/paths.ts';
import { Field } from '../ui/dialog.tsx';
import { Icon } from '../ui/icon.tsx';
import { Failure } from '../ui/layout.tsx';

/** It stands in for any page, so a link from an alert still leads to its task. */
export function SignInPage() {
  const place = usePlace();
  const [error, setError] = useState<string>();
  const [code, setCode] = useState(takeCode);
  const signIn = async (body: { token: string } | { code: string }): Promise<void> => {
    const before = session.value;
    try {
      session.value = await call<SessionView>('POST', 'session', { body });
    } catch (failure) {
      // A link that was used before ends no session.
      session.value = before ?? (await call<SessionView>('GET', 'session').catch(() => null));
      setError(messageOf(failure));
    }
    setCode(null);
    refresh();
  };
  useEffect(() => {
    if (code) void signIn({ code });
  }, []);
  useEffect(() => {
    if (session.value && !code) place.go(href(''), true);
  }, [session.value, code]);
  if (code) return null;
  return (
    <main class="sign-in">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          void signIn({ token: event.currentTarget.querySelector('input')?.value.trim() ?? '' });
        }}
      >
        <h1 class="brand">
          <Icon name="logo" />
          Watchbill
        </h1>
        <Field label="Token">
          <input type="password" name="token" required autofocus autocomplete="current-password" />
        </Field>
        {error && <Failure message={error} />}
        <button class="primary">Sign in</button>
        <p class="muted small">
          Where the runtime runs, <code>watchbill open</code> prints a link that signs you in, and{' '}
          <code>watchbill token create</code> makes a token.
        </p>
      </form>
    </main>
  );
}

/** It leaves the address bar, and so the history. */
function takeCode(): string | null {
  const code = new URLSearchParams(location.hash.slice(1)).get('code');
  if (code) history.replaceState(null, '', location.pathname);
  return code;
}
