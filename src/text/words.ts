export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  // The first use of a locale costs a short command several per cent of its time.
  return `${count < 1000 ? count : count.toLocaleString('en-US')} ${count === 1 ? noun : nouns}`;
}

/** "a, b or c" */
export function listed(items: readonly string[], conjunction: 'and' | 'or'): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** "a, b and 3 more" */
export function someOf(items: readonly string[], most = 5): string {
  return listed(items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items, 'and');
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** Spells out control and direction characters, so that foreign text cannot steer a terminal or fake a line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** For text, or an attribute in double quotes, in HTML or XML. */
export function escapeMarkup(text: string): string {
  return printable(text)
    .replace(/[\uFFFE\uFFFF]|\p{Cs}/gu, '\uFFFD')
    .replace(/[<>&"]/g, (char) => `&#${char.charCodeAt(0)};`);
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 8);
}
