import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { messageOf } from '../text/errors.ts';
import { session } from './data/api.ts';
import { href, usePlace } from './data/paths.ts';
import { loss, watchRuntime } from './data/runtime.ts';
import { AlertsPage } from './pages/alerts.tsx';
import { BoardPage } from './pages/board/board.tsx';
import { ClusterPage } from './pages/cluster/cluster.tsx';
import { WorkerPage } from './pages/cluster/worker.tsx';
import { CompliancePage } from './pages/compliance.tsx';
import { EditPage } from './pages/edit/edit.tsx';
import { EnginePage } from './pages/engine/engine.tsx';
import { ComparePage } from './pages/revisions/compare.tsx';
import { RevisionsPage } from './pages/revisions/revisions.tsx';
import { SignInPage } from './pages/sign-in.tsx';
import { TaskPage } from './pages/task/task.tsx';
import { Banners, LostBanner } from './shell/banners.tsx';
import { useShortcuts } from './shell/shortcuts.tsx';
import { TabSigns } from './shell/tab-signs.ts';
import { TopBar } from './shell/top-bar.tsx';
import { Overlays } from './ui/dialog.tsx';
import { Empty, Failure } from './ui/layout.tsx';

export function App() {
  const { parts } = usePlace();
  useEffect(watchRuntime, []);
  const isSigningIn = session.value === null || parts[0] === 'sign-in';
  return (
    <>
      <TabSigns />
      <LostBanner />
      {isSigningIn ? <SignInPage /> : session.value && <Shell />}
      <Overlays />
    </>
  );
}

function Shell() {
  const { parts } = usePlace();
  const main = useRef<HTMLElement>(null);
  const view = parts.slice(0, parts[0] === 'tasks' ? 2 : parts[1] === 'workers' ? 3 : 1).join('/');
  const firstView = useRef(view);
  useShortcuts();
  // As after a page load: a keyboard or a screen reader starts from the top of what is new.
  useLayoutEffect(() => {
    if (view === firstView.current) return;
    firstView.current = '/';
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view]);
  return (
    <>
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <TopBar />
      <main ref={main} tabIndex={-1} class={loss.value === undefined ? undefined : 'out-of-date'}>
        <Banners />
        <Guarded key={view} parts={parts} />
      </main>
    </>
  );
}

/** A view that cannot be drawn says so, and does not stay frozen on old data. */
function Guarded({ parts }: { parts: string[] }) {
  const error: unknown = useErrorBoundary()[0];
  return error ? <Failure message={`this view could not be shown: ${messageOf(error)}`} /> : <Page parts={parts} />;
}

function Page({ parts: [name, second, third] }: { parts: string[] }) {
  if (name === undefined) return <BoardPage />;
  if (name === 'tasks' && second) return <TaskPage id={second} tab={third} />;
  if (name === 'alerts') return <AlertsPage />;
  if (name === 'revisions') return second === 'compare' ? <ComparePage /> : <RevisionsPage />;
  if (name === 'compliance') return <CompliancePage />;
  if (name === 'cluster')
    return second === 'workers' && third ? <WorkerPage name={third} /> : <ClusterPage tab={second} />;
  if (name === 'engine') return <EnginePage tab={second} />;
  if (name === 'edit') return <EditPage />;
  return (
    <Empty>
      There is no such page. <a href={href('')}>Go to the board</a>
    </Empty>
  );
}
