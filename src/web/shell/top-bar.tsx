import { shortCommit } from '../../text/words.ts';
import { call, session } from '../data/api.ts';
import { number } from '../data/format.ts';
import { href, usePlace } from '../data/paths.ts';
import { loss, status } from '../data/runtime.ts';
import { switchTheme } from '../data/theme.ts';
import { act } from '../ui/dialog.tsx';
import { Icon } from '../ui/icon.tsx';
import { SECTIONS, showShortcuts } from './shortcuts.tsx';

async function signOut(): Promise<string> {
  await call('DELETE', 'session');
  [session.value, status.value] = [null, undefined];
  return 'signed out';
}

export function TopBar() {
  const [here = ''] = usePlace().parts;
  const { revision, source, tasks, monitors } = status.value ?? {};
  const firing = (tasks?.firing ?? 0) + (monitors?.firing ?? 0);
  const isLost = loss.value !== undefined;
  return (
    <header class="top-bar">
      <a class="brand" href={href('')}>
        <Icon name="logo" />
        Watchbill
      </a>
      <nav aria-label="Sections">
        {SECTIONS.map(({ page, label }) => (
          <a href={href(page)} aria-current={(page === here || (page === '' && here === 'tasks')) && 'page'}>
            {label}
            {page === 'alerts' && firing > 0 && <span class="count bad">{number(firing)}</span>}
          </a>
        ))}
      </nav>
      <div class="tools">
        {revision?.applied && (
          <a class="running" href={href('revisions')} title={`The revision that runs, from ${source?.location}`}>
            <Icon name={revision.pinned ? 'pin' : 'commit'} />
            {shortCommit(revision.applied)}
          </a>
        )}
        <span class={isLost ? 'pulse bad' : 'pulse good'}>{isLost ? 'Offline' : 'Live'}</span>
        <button class="bare" aria-label="Switch between light and dark" onClick={switchTheme}>
          <Icon name="theme" />
        </button>
        <button class="bare who" popovertarget="account">
          {session.value?.name}
        </button>
        <div id="account" class="menu" popover="auto">
          <p class="muted">Role: {session.value?.role}</p>
          <button class="bare" onClick={showShortcuts}>
            Keyboard shortcuts
          </button>
          {session.value?.via === 'cookie' && (
            <button class="bare" onClick={() => act(signOut())}>
              Sign out
            </button>
          )}
        </div>
      </div>
    </header>
  );
}
