/** The second half of every edit: its findings, plan and diff as it is typed, and the branch or patch that it becomes. */
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { EditFinding, EditPlan, EditRequest, EditResult } from '../../../server/edits.ts';
import { messageOf } from '../../../text/errors.ts';
import { call } from '../../data/api.ts';
import { sentence } from '../../data/format.ts';
import { PlanView } from '../../ui/changes.tsx';
import { Field } from '../../ui/dialog.tsx';
import { Findings } from '../../ui/findings.tsx';
import { Card, Code, Empty, Failure } from '../../ui/layout.tsx';
import { Verdict } from '../../ui/verdict.tsx';
import { Outcome } from './outcome.tsx';

interface Props {
  /** Undefined while the form is not filled in. */
  request: EditRequest | undefined;
  onDone?: () => void;
  children?: (findings: EditFinding[]) => ComponentChildren;
}

const TYPING_MS = 250;

function usePlan(request: EditRequest | undefined) {
  const asked = JSON.stringify(request);
  const [last, setLast] = useState<{ asked: string; plan?: EditPlan; error?: string }>();
  useEffect(() => {
    if (!request) return setLast(undefined);
    const stop = new AbortController();
    const ask = (): void =>
      void call<EditPlan>('POST', 'edits/plan', { body: request, signal: stop.signal }).then(
        (plan) => setLast({ asked, plan }),
        (error: unknown) => stop.signal.aborted || setLast({ asked, error: messageOf(error) }),
      );
    const timer = setTimeout(ask, last ? TYPING_MS : 0);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [asked]);
  return { ...last, isCurrent: last?.asked === asked };
}

export function Proposal({ request, onDone, children }: Props) {
  const { plan, error, isCurrent } = usePlan(request);
  const [message, setMessage] = useState<string>();
  const [sent, setSent] = useState<{ isBusy?: boolean; result?: EditResult; error?: string }>({});
  if (sent.result) return <Outcome {...sent.result} />;
  const submit = async (): Promise<void> => {
    setSent({ isBusy: true });
    try {
      // On the base of the plan that was shown, so that nobody commits what they have not seen.
      const body = { base: plan?.base, ...request, message: message?.trim() || undefined };
      setSent({ result: await call<EditResult>('POST', 'edits', { body }) });
      onDone?.();
    } catch (failure) {
      setSent({ error: messageOf(failure) });
    }
  };
  return (
    <div class={children ? 'columns proposal' : 'proposal'}>
      {children && <div class="stack">{children(plan?.findings ?? [])}</div>}
      <div class="stack loaded" aria-busy={!isCurrent}>
        <Card title="Plan" tools={<span role="status">{plan && <Validity {...plan} />}</span>}>
          {error ? (
            <div class="plan">
              <Failure message={error} />
            </div>
          ) : plan ? (
            <PlanBody {...plan} />
          ) : (
            <Empty>{request ? 'Working it out…' : 'It shows here as you type.'}</Empty>
          )}
        </Card>
        {plan?.diff && (
          <Card title={plan.isDiffCut ? 'The start of the diff' : 'Diff'}>
            <Diff text={plan.diff} />
          </Card>
        )}
        {plan && (
          <form
            class="card form"
            onSubmit={(event) => {
              event.preventDefault();
              void submit();
            }}
          >
            <Field label="Commit message">
              <input
                value={message ?? plan.message.split('\n', 1)[0]}
                maxLength={200}
                onInput={(event) => setMessage(event.currentTarget.value)}
              />
            </Field>
            {sent.error && <Failure message={sent.error} />}
            <div class="tools">
              <button class="primary" disabled={!isCurrent || plan.refusal !== null || sent.isBusy}>
                {plan.delivery === 'branch' ? 'Commit to a new branch' : 'Make a patch'}
              </button>
              <span class="muted small">
                {plan.refusal ? sentence(plan.refusal) : 'Nothing that runs changes until it is merged.'}
              </span>
            </div>
          </form>
        )}
      </div>
    </div>
  );
}

function Validity({ refusal, findings, diff }: EditPlan) {
  if (findings.length > 0)
    return <Verdict of={refusal ? 'down' : 'degraded'}>{refusal ? 'Not valid' : 'Valid, with lint findings'}</Verdict>;
  return refusal ? (
    <Verdict of={diff ? 'down' : 'unknown'}>{diff ? 'Refused' : 'No change'}</Verdict>
  ) : (
    <Verdict of="up">Valid</Verdict>
  );
}

function PlanBody({ plan, findings, findingCount, refusal }: EditPlan) {
  const placed = findings.map((finding) => (finding.at ? { ...finding, ...finding.at, file: '' } : finding));
  return (
    <>
      <Findings findings={placed} />
      {findingCount > findings.length && <Empty>There are {findingCount - findings.length} more findings.</Empty>}
      {!(refusal && findings.length > 0) && <PlanView plan={plan} />}
    </>
  );
}

function Diff({ text }: { text: string }) {
  const lookOf = (line: string): string =>
    /^(diff|index|new|deleted|@@|\+\+\+ |--- )/.test(line)
      ? 'muted'
      : ({ '+': 'good', '-': 'bad' }[line.charAt(0)] ?? '');
  return (
    <Code label="Diff">
      <div class="diff">
        {text
          .trimEnd()
          .split('\n')
          .map((line) => (
            <div class={lookOf(line)}>{line || ' '}</div>
          ))}
      </div>
    </Code>
  );
}
