import { useState } from 'preact/hooks';
import type { EditFinding } from '../../../server/edits.ts';
import { Card } from '../../ui/layout.tsx';

export interface Draft {
  text: string;
  isChanged: boolean;
  set(text: string): void;
  reset(): void;
  forget: () => void;
}

/** What was typed outlasts a reload, a look at another page and a new sign-in, as long as its start is the same. */
export function useDraft(name: string, start: string): Draft {
  const key = `watchbill-draft ${name} ${start}`;
  const [text, setText] = useState(() => sessionStorage.getItem(key) ?? start);
  const forget = (): void => sessionStorage.removeItem(key);
  return {
    text,
    isChanged: text !== start,
    set(typed) {
      setText(typed);
      sessionStorage.setItem(key, typed);
    },
    reset() {
      setText(start);
      forget();
    },
    forget,
  };
}

export function Editor({ title, draft, findings }: { title: string; draft: Draft; findings: EditFinding[] }) {
  const lines = draft.text.split('\n');
  const markOf = (line: number) => findings.find(({ at }) => at?.line === line);
  return (
    <Card
      title={title}
      tools={
        draft.isChanged && (
          <button class="bare link" onClick={() => draft.reset()}>
            Undo all changes
          </button>
        )
      }
    >
      <div class="editor">
        <div class="gutter" aria-hidden="true">
          {lines.map((_, i) => {
            const mark = markOf(i + 1);
            const tone = mark && (mark.severity === 'error' ? 'bad' : 'warn');
            return (
              <div class={tone} title={mark?.message}>
                {mark && '▸'}
                {i + 1}
              </div>
            );
          })}
        </div>
        <textarea
          aria-label="The task's YAML"
          wrap="off"
          spellcheck={false}
          autocapitalize="off"
          rows={Math.max(12, lines.length + 1)}
          value={draft.text}
          onInput={(event) => draft.set(event.currentTarget.value)}
          onKeyDown={keepIndent}
        />
      </div>
    </Card>
  );
}

/** Tab is left alone, so that a keyboard can leave the field. */
function keepIndent(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  const { value, selectionStart } = event.currentTarget;
  if (event.key !== 'Enter' || event.isComposing) return;
  const line = value.slice(0, selectionStart).split('\n').at(-1) ?? '';
  // Unlike setting the value, this keeps the field's undo history.
  if (document.execCommand('insertText', false, `\n${/^ */.exec(line)?.[0]}`)) event.preventDefault();
}
