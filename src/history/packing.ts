/**
 * A table as bytes, with nothing lost. After a byte for the format, all is deflated: the length of a JSON header, the
 * header, and the integers that it describes. Those lie as planes, every lowest byte and then every next one, so that
 * the bytes which never vary take no room.
 */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { parseOwnJson } from '../schema/data.ts';
import type { Path } from '../schema/problem.ts';
import type { Table } from './table.ts';

/** Planes hold each integer less `base`. With `start`, the integers are steps from that. */
type Layout = [base: number, planes: number, start?: number];

interface ColumnHeader {
  path: Path;
  /** Both are left out when every row has a value. */
  count?: number;
  rows?: Layout;
  texts?: string[] | undefined;
  /** The values are these integers over `scale`. Where no scale makes them whole, they are `floats`. */
  values?: Layout;
  scale?: number | undefined;
  floats?: number[];
}

type Header = [length: number, columns: ColumnHeader[]];

const FORMAT = 1;
const SCALES = [1, 10, 100, 1000, 10_000, 1_000_000];
/** Differences of these, and of those, are still exact. */
const LARGEST_INTEGER = 2 ** 50;

export function pack({ length, columns }: Table): Buffer {
  const planes: Uint8Array[] = [];
  const headers = columns.map(({ path, rows, values, texts }): ColumnHeader => {
    const where = rows.length < length && { count: rows.length, rows: writeIntegers(new Float64Array(rows), planes) };
    const scale = SCALES.find((each) => isWholeAt(values, each));
    if (scale === undefined) return { path, ...where, floats: [...values] };
    const integers = scale === 1 ? values : values.map((value) => Math.round(value * scale));
    return { path, ...where, texts, values: writeIntegers(integers, planes), scale: scale === 1 ? undefined : scale };
  });
  const header = Buffer.from(JSON.stringify([length, headers] satisfies Header));
  const size = Buffer.alloc(4);
  size.writeUInt32LE(header.length);
  return Buffer.concat([Uint8Array.of(FORMAT), deflateRawSync(Buffer.concat([size, header, ...planes]), { level: 4 })]);
}

export function unpack(packed: Uint8Array): Table {
  if (packed[0] !== FORMAT) throw new Error('the history was packed by a newer version of Watchbill');
  const bytes = inflateRawSync(packed.subarray(1), { chunkSize: Math.max(1024, packed.length * 3) });
  const source = { bytes, offset: 4 + bytes.readUInt32LE() };
  const [length, headers] = parseOwnJson<Header>(bytes.toString('utf8', 4, source.offset));
  const everyRow = new Uint32Array(length).map((_, row) => row);
  const columns = headers.map(({ path, count = length, rows, texts, values, scale, floats = [] }) => ({
    path,
    rows: rows ? new Uint32Array(readIntegers(source, count, rows)) : everyRow,
    values: values ? readIntegers(source, count, values, scale) : new Float64Array(floats),
    texts,
  }));
  return { length, columns };
}

function isWholeAt(values: Float64Array, scale: number): boolean {
  for (const value of values)
    if (Math.round(value * scale) / scale !== value || Math.abs(value * scale) > LARGEST_INTEGER) return false;
  return true;
}

function writeIntegers(integers: Float64Array, planes: Uint8Array[]): Layout {
  const steps = isSmooth(integers) ? stepsOf(integers) : undefined;
  const written = steps ?? integers;
  let [least, most] = [Infinity, -Infinity];
  for (const value of written) {
    if (value < least) least = value;
    if (value > most) most = value;
  }
  let count = 0;
  for (let unit = 1; unit <= most - least; unit *= 256, count++) {
    const plane = new Uint8Array(written.length);
    for (let i = 0; i < written.length; i++) plane[i] = ((written[i] ?? 0) - least) / unit;
    planes.push(plane);
  }
  return steps ? [least, count, (integers[0] ?? 0) - (steps[0] ?? 0)] : [least, count];
}

/** The first step copies the second, so that even steps need no plane. */
function stepsOf(integers: Float64Array): Float64Array {
  const steps = new Float64Array(integers.length);
  for (let i = 1; i < steps.length; i++) steps[i] = (integers[i] ?? 0) - (integers[i - 1] ?? 0);
  steps[0] = steps[1] ?? 0;
  return steps;
}

/** Times and counters move far less from one value to the next than they spread. Noise moves more. */
function isSmooth(values: Float64Array): boolean {
  let [sum, spread, movement, last] = [0, 0, 0, values[0] ?? 0];
  for (const value of values) sum += value;
  const mean = sum / values.length;
  for (const value of values) {
    spread += Math.abs(value - mean);
    movement += Math.abs(value - last);
    last = value;
  }
  return movement < spread / 2;
}

function readIntegers(
  source: { bytes: Buffer; offset: number },
  count: number,
  [base, planes, start]: Layout,
  scale = 1,
): Float64Array {
  const values = new Float64Array(count).fill(base);
  for (let plane = 0, unit = 1; plane < planes; plane++, unit *= 256) {
    const bytes = source.bytes.subarray(source.offset, (source.offset += count));
    for (let i = 0; i < count; i++) values[i] = (values[i] ?? 0) + (bytes[i] ?? 0) * unit;
  }
  if (start !== undefined) for (let i = 0, sum = start; i < count; i++) values[i] = sum += values[i] ?? 0;
  if (scale !== 1) for (let i = 0; i < count; i++) values[i] = (values[i] ?? 0) / scale;
  return values;
}
