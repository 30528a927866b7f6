/** The YAML library's first stage, with the limits that must hold before it has built a tree of the text. */
import { Lexer, Parser, type CST } from 'yaml';
import { DEEPEST_NESTING, MOST_TASKS, nestedTooDeep, tooManyTasks } from '../limits.ts';

/** Where a limit was passed. */
interface Progress {
  offset: number;
}

/** The tree takes some hundred bytes for each lexeme. A text with more than this is skimmed before it grows further. */
const MOST_UNSKIMMED = 500_000;
/** Each becomes an error with a stack trace, and nobody reads so many. */
const MOST_STRAY_TOKENS = 1000;
/** The parser looks back at the last items of a collection, and no further. */
const ITEMS_KEPT = 4;

export function* tokens(text: string, progress: Progress): Generator<CST.Token> {
  const parser = new Parser();
  let [lexemes, strays] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) if (token.type !== 'error' || ++strays <= MOST_STRAY_TOKENS) yield token;
    checkNesting(parser, progress);
    if (++lexemes === MOST_UNSKIMMED) skim(text, progress);
  }
  yield* parser.end();
}

function checkNesting({ stack, offset }: Parser, progress: Progress): void {
  // The stack also holds the document and the scalar being read.
  if (stack.length <= DEEPEST_NESTING + 2) return;
  progress.offset = offset;
  throw nestedTooDeep();
}

/** Reads to the end and forgets as it goes, to refuse deep nesting or too many tasks in little memory. */
function skim(text: string, progress: Progress): void {
  const parser = new Parser();
  let tasks = 0;
  const count = (items: { key?: CST.Token | null; value?: CST.Token }[]): void => {
    // In a flow list that is still open, each item is a key.
    tasks += items.filter(({ key, value }) => isTask(value ?? key)).length;
    if (tasks <= MOST_TASKS) return;
    progress.offset = parser.offset;
    throw tooManyTasks();
  };
  const countRest = (ended: Iterable<CST.Token>): void => {
    for (const token of ended) if (token.type === 'document') count(isList(token.value) ? token.value.items : [token]);
  };
  for (const lexeme of new Lexer().lex(text)) {
    countRest(parser.next(lexeme));
    checkNesting(parser, progress);
    const { stack } = parser;
    // Only these can have gained an item.
    for (let depth = Math.max(1, stack.length - 2); depth < stack.length; depth++) {
      const open = stack[depth];
      if (!open || !('items' in open) || open.items.length < 16 * ITEMS_KEPT) continue;
      const forgotten = open.items.splice(0, open.items.length - ITEMS_KEPT);
      if (depth === 1 && isList(open)) count(forgotten);
    }
  }
  countRest(parser.end());
}

function isList(token: CST.Token | undefined): token is CST.BlockSequence | CST.FlowCollection {
  return token?.type === 'block-seq' || (token?.type === 'flow-collection' && token.start.source === '[');
}

/** A map that holds only anchors is none. */
function isTask(token: CST.Token | null | undefined): boolean {
  if (token?.type !== 'block-map' && token?.type !== 'flow-collection') return false;
  return token.items.some(({ key }) => key && 'source' in key && !/^["']?x-/.test(key.source));
}
