import { signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../text/errors.ts';
import { SECOND } from '../../time/duration.ts';
import { sentence } from '../data/format.ts';
import { refresh } from '../data/live.ts';
import { Icon } from './icon.tsx';
import { Failure } from './layout.tsx';

export interface Question {
  title: string;
  body: ComponentChildren;
  /** With none, it only tells. `submit` gives what to say afterwards. */
  action?: { label: string; submit(field: (name: string) => string): Promise<string | undefined> };
}

const TOAST_MS = 6 * SECOND;

const question = signal<Question | undefined>(undefined);
const toast = signal<{ text: string; isError: boolean } | undefined>(undefined);

export function ask(asked: Question): void {
  question.value = asked;
}

/** An error stays until it is closed. */
function tell(text: string, isError = false): void {
  const told = (toast.value = { text, isError });
  if (!isError) setTimeout(() => toast.value === told && (toast.value = undefined), TOAST_MS);
}

/** For an action that needs no question. */
export function act(work: Promise<string>): void {
  work.then(tell, (error: unknown) => tell(messageOf(error), true)).finally(refresh);
}

export function Overlays() {
  const told = toast.value;
  return (
    <>
      {question.value && <Dialog {...question.value} />}
      <div class="toasts" role="status">
        {told && (
          <div class={told.isError ? 'toast bad' : 'toast'}>
            <Icon name={told.isError ? 'broken' : 'check'} />
            <span>{sentence(told.text)}</span>
            <button class="bare" aria-label="Dismiss" onClick={() => (toast.value = undefined)}>
              <Icon name="close" />
            </button>
          </div>
        )}
      </div>
    </>
  );
}

function Dialog({ title, body, action }: Question) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [progress, setProgress] = useState<{ isBusy?: boolean; error?: string }>({});
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = async (form: HTMLFormElement): Promise<void> => {
    const fields = new FormData(form);
    const field = (name: string): string => {
      const value = fields.get(name);
      return typeof value === 'string' ? value.trim() : '';
    };
    setProgress({ isBusy: true });
    try {
      const outcome = await action?.submit(field);
      dialog.current?.close();
      if (outcome) tell(outcome);
    } catch (error) {
      if (dialog.current) setProgress({ error: messageOf(error) });
      else tell(messageOf(error), true);
    }
    refresh();
  };
  return (
    <dialog ref={dialog} aria-labelledby="question" onClose={() => (question.value = undefined)}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!progress.isBusy) void submit(event.currentTarget);
        }}
      >
        <h2 id="question">{title}</h2>
        {body}
        {progress.error && <Failure message={progress.error} />}
        <div class="tools">
          <button type="button" onClick={() => dialog.current?.close()}>
            {action ? 'Cancel' : 'Close'}
          </button>
          {action && (
            <button class="primary" aria-busy={progress.isBusy}>
              {action.label}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

export function Field({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

export function ReasonField({ isRequired = false }: { isRequired?: boolean }) {
  return (
    <Field label={isRequired ? 'Reason' : 'Reason (optional)'}>
      <input name="reason" required={isRequired} maxLength={1000} autofocus autocomplete="off" />
    </Field>
  );
}
