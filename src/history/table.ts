/** JSON documents held by column: like values side by side compress well, and add up with no object for each row. */
import { parseOwnJson, type DataMap } from '../schema/data.ts';
import type { Path } from '../schema/problem.ts';

/** The leaves at one path: either its numbers, or all else that it holds. */
export interface Column {
  path: Path;
  /** The rows that have one, ascending. */
  rows: Uint32Array;
  /** The numbers, or places in `texts`. */
  values: Float64Array;
  /** Each distinct value, as JSON. */
  texts: string[] | undefined;
}

export interface Table {
  length: number;
  columns: Column[];
}

interface Draft {
  rows: number[];
  values: number[];
}

interface Node {
  children: Map<string | number, Node>;
  numbers?: Draft;
  others?: Draft & { places: Map<unknown, number> };
}

const [EMPTY_MAP, EMPTY_LIST] = [{}, []];

export function tableOf(documents: object[]): Table {
  const root: Node = { children: new Map() };
  documents.forEach((document, row) => addValue(root, row, document));
  // An empty document needs no column.
  return { length: documents.length, columns: columnsUnder({ children: root.children }, []) };
}

function addValue(node: Node, row: number, value: unknown): void {
  if (value === undefined) return;
  if (typeof value === 'number') return addCell((node.numbers ??= { rows: [], values: [] }), row, value);
  if (typeof value === 'object' && value !== null) {
    const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(value);
    for (const key of keys) {
      let child = node.children.get(key);
      if (!child) node.children.set(key, (child = { children: new Map() }));
      addValue(child, row, Reflect.get(value, key));
    }
    if (keys.length > 0) return;
    value = Array.isArray(value) ? EMPTY_LIST : EMPTY_MAP;
  }
  const others = (node.others ??= { rows: [], values: [], places: new Map() });
  addCell(others, row, placeIn(others.places, value));
}

function addCell(draft: Draft, row: number, value: number): void {
  draft.rows.push(row);
  draft.values.push(value);
}

function placeIn<Value>(places: Map<Value, number>, value: Value): number {
  let place = places.get(value);
  if (place === undefined) places.set(value, (place = places.size));
  return place;
}

function columnsUnder({ children, numbers, others }: Node, path: Path): Column[] {
  const texts = others && Array.from(others.places.keys(), (value) => JSON.stringify(value));
  return [
    ...(numbers ? [finished(path, numbers, undefined)] : []),
    ...(others ? [finished(path, others, texts)] : []),
    ...[...children].flatMap(([key, child]) => columnsUnder(child, [...path, key])),
  ];
}

function finished(path: Path, { rows, values }: Draft, texts: string[] | undefined): Column {
  return { path, rows: new Uint32Array(rows), values: new Float64Array(values), texts };
}

/** The rows of each table in turn, or of them those that `isKept` accepts. */
export function joined(tables: Table[], isKept: (row: number) => boolean = () => true): Table {
  const drafts = new Map<string, Draft & { path: Path; places: Map<string, number> | undefined }>();
  let length = 0;
  for (const table of tables) {
    const moved = new Int32Array(table.length).map((_, row) => (isKept(row) ? length++ : -1));
    for (const { path, rows, values, texts } of table.columns) {
      const key = JSON.stringify([path, Boolean(texts)]);
      const draft = drafts.get(key) ?? { path, rows: [], values: [], places: texts && new Map<string, number>() };
      for (let i = 0; i < rows.length; i++) {
        const [row, value] = [moved[rows[i] ?? 0] ?? -1, values[i] ?? 0];
        if (row >= 0) addCell(draft, row, draft.places ? placeIn(draft.places, texts?.[value] ?? '') : value);
      }
      if (draft.rows.length > 0) drafts.set(key, draft);
    }
  }
  const columns = Array.from(drafts.values(), (draft) =>
    finished(draft.path, draft, draft.places && [...draft.places.keys()]),
  );
  return { length, columns };
}

/** These rows as documents again, in the order given. */
export function documentsAt<Document extends object>({ length, columns }: Table, wanted: number[]): Document[] {
  const documents = wanted.map((): DataMap => ({}));
  const places = new Int32Array(length).fill(-1);
  wanted.forEach((row, i) => (places[row] = i));
  for (const { path, rows, values, texts } of columns) {
    const parsed: unknown[] = [];
    const valueAt = (i: number): unknown => {
      const value = values[i] ?? 0;
      return texts ? (parsed[value] ??= parseOwnJson<unknown>(texts[value] ?? '')) : value;
    };
    if (rows.length === length) documents.forEach((document, i) => setAt(document, path, valueAt(wanted[i] ?? 0)));
    else
      rows.forEach((row, i) => {
        const place = places[row] ?? -1;
        if (place >= 0) setAt(documents[place] ?? {}, path, valueAt(i));
      });
  }
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the caller knows what it stored
  return documents as Document[];
}

function setAt(document: DataMap, path: Path, value: unknown): void {
  let holder = document;
  for (let i = 0, key = path[0]; key !== undefined; key = path[++i]) {
    const next = path[i + 1];
    if (next === undefined || !Object.hasOwn(holder, key)) {
      const child = next === undefined ? value : typeof next === 'number' ? [] : {};
      if (key === '__proto__') Object.defineProperty(holder, key, { value: child, enumerable: true });
      else holder[key] = child;
    }
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- a list is filled in the same way
    holder = holder[key] as DataMap;
  }
}

/** The number at a path, for each row: NaN where there is none. */
export function numbersAt(table: Table, ...path: Path): Float64Array {
  const column = columnAt(table, path, false);
  if (column?.rows.length === table.length) return column.values;
  const all = new Float64Array(table.length).fill(NaN);
  column?.rows.forEach((row, i) => (all[row] = column.values[i] ?? NaN));
  return all;
}

/** Reads what a row has at a path, other than a number. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the caller knows what it stored there
export function readerAt<Value>(table: Table, ...path: Path): (row: number) => Value | undefined {
  const column = columnAt(table, path, true);
  if (!column) return () => undefined;
  const distinct = [undefined, ...(column.texts ?? []).map((text) => parseOwnJson<Value>(text))];
  const places = new Uint32Array(table.length);
  const { rows, values } = column;
  for (let i = 0; i < rows.length; i++) places[rows[i] ?? 0] = (values[i] ?? 0) + 1;
  return (row) => distinct[places[row] ?? 0];
}

function columnAt({ columns }: Table, wanted: Path, isText: boolean): Column | undefined {
  return columns.find(
    ({ path, texts }) =>
      Boolean(texts) === isText && path.length === wanted.length && path.every((step, i) => step === wanted[i]),
  );
}
