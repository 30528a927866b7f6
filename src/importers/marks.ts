/**
 * While a check is converted, a mark stands wherever a secret goes. Marks are made of Unicode noncharacters, so that
 * source text which spells out `${{ secrets.X }}` is never taken for one.
 */
import { secretReference } from '../secrets/references.ts';

export const MARK = /\uFDD0(\w+)\uFDD1/g;

/** A variable is marked by its name, and anything else by a number. */
export function mark(label: string): string {
  return `\uFDD0${label}\uFDD1`;
}

export function hasMark(text: string): boolean {
  return text.includes('\uFDD0');
}

export function marksIn(text: string): string[] {
  return Array.from(text.matchAll(MARK), ([, label = '']) => label);
}

/** With variables as the source spelt them, for people to read. */
export function shown(text: string): string {
  return text.replace(MARK, (_, label: string) => (/^\d/.test(label) ? '[hidden]' : `\${${label}}`));
}

/** As a config spells it: a literal `${{` is escaped, and each mark becomes a reference. */
export function spelt(text: string, referenceTo: (label: string) => string = secretReference): string {
  return text.replaceAll('${{', () => '$${{').replace(MARK, (_, label: string) => referenceTo(label));
}

export function needsValue(what: string, text: string): string {
  const flags = [...new Set(marksIn(text))].map((name) => `--var ${name}=…`).join(' ');
  return `${what} comes from a variable, and cannot be a secret: pass ${flags}`;
}
