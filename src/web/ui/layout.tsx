/** The frames that every page is made of. */
import type { ComponentChildren } from 'preact';
import { number, sentence } from '../data/format.ts';
import type { Live } from '../data/live.ts';
import type { Paged } from '../data/paged.ts';
import { Icon, type IconName } from './icon.tsx';
import type { Tone } from './verdict.tsx';

type Holder = { children?: ComponentChildren };

export function PageHead({ title, children }: Holder & { title: ComponentChildren }) {
  return (
    <div class="page-head">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

export function Card({
  title,
  count,
  tools,
  children,
}: Holder & { title: string; count?: number | undefined; tools?: ComponentChildren }) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>
          {title} {count !== undefined && count > 0 && <span class="count">{number(count)}</span>}
        </h2>
        {tools}
      </header>
      {children}
    </section>
  );
}

export function Notice({
  tone,
  icon,
  tools,
  children,
}: Holder & { tone: Tone; icon: IconName; tools?: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={icon} />
      <div class="words">{children}</div>
      {tools && <div class="tools">{tools}</div>}
    </div>
  );
}

export function Failure({ message }: { message: string }) {
  return (
    <Notice tone="bad" icon="broken">
      {sentence(message)}
    </Notice>
  );
}

export function Empty({ children }: Holder) {
  return <p class="empty">{children}</p>;
}

/** Old data stays on show beside an error, since it is better than none, and is marked as old. */
export function Loaded<Reply>({ live, children }: { live: Live<Reply>; children: (data: Reply) => ComponentChildren }) {
  const { data, error, isChanging } = live;
  return (
    <div class="loaded" aria-busy={isChanging}>
      {error && <Failure message={error.message + (data === undefined ? '' : '. What follows may be out of date')} />}
      {data === undefined ? !error && <p class="empty loading">Loading…</p> : children(data)}
    </div>
  );
}

export function PagedList<Item>({
  list,
  empty,
  children,
}: {
  list: Paged<Item>;
  empty: string;
  children: (items: Item[]) => ComponentChildren;
}) {
  const { newest, older } = list;
  return (
    <>
      <Loaded live={list}>{({ items }) => (items.length > 0 ? children(items) : <Empty>{empty}</Empty>)}</Loaded>
      {(newest ?? older) && (
        <div class="pager">
          {newest && (
            <a class="button" href={newest}>
              First page
            </a>
          )}
          {older && (
            <a class="button" href={older}>
              Next page
            </a>
          )}
        </div>
      )}
    </>
  );
}

export interface Column<Item> {
  title: string;
  cell(item: Item): ComponentChildren;
  /** `wide` takes the room that is left, and wraps. */
  look?: 'wide' | 'figure';
}

/** On a narrow screen each row becomes a block, and its cells carry their titles. */
export function Table<Item>({
  items,
  columns,
  keyOf,
}: {
  items: readonly Item[];
  columns: (Column<Item> | false)[];
  keyOf?: (item: Item) => string;
}) {
  const shown = columns.filter((column) => column !== false);
  return (
    <table class="table">
      <thead>
        <tr>
          {shown.map(({ title, look }) => (
            <th class={look} scope="col">
              {title || <span class="unseen">Actions</span>}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {items.map((item, i) => (
          <tr key={keyOf?.(item) ?? i}>
            {shown.map((column) => (
              <td class={column.look} data-title={column.title}>
                <div class="cell">{column.cell(item)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export type Fact = [name: string, value: ComponentChildren];

/** Those with no value are left out. */
export function Facts({ facts, look = 'facts' }: { facts: Fact[]; look?: 'facts' | 'tiles' }) {
  return (
    <dl class={look}>
      {facts
        .filter(([, value]) => value === 0 || Boolean(value))
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export interface Choice {
  label: ComponentChildren;
  href: string;
  isCurrent: boolean;
}

export function Choices({
  label,
  choices,
  look = 'segments',
}: {
  label: string;
  choices: Choice[];
  look?: 'segments' | 'tabs' | 'chips';
}) {
  return (
    <nav class={look} aria-label={label}>
      {choices.map((choice) => (
        <a href={choice.href} aria-current={choice.isCurrent && 'page'}>
          {choice.label}
        </a>
      ))}
    </nav>
  );
}

/** Text from a config or a target is a link only when it is a web address. */
export function OutsideLink({ to, look, children }: Holder & { to: string; look?: string }) {
  if (!/^https?:\/\/\S+$/i.test(to)) return <>{to}</>;
  return (
    <a class={look} href={to} target="_blank" rel="noreferrer noopener">
      {children ?? to} <Icon name="link" />
    </a>
  );
}

export function Code({ label, children }: Holder & { label: string }) {
  return (
    <pre class="code" tabIndex={0} role="group" aria-label={label}>
      {children}
    </pre>
  );
}
