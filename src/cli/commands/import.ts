import { join } from 'node:path';
import { convert, type Conversion } from '../../importers/convert.ts';
import { placeText, type Hints } from '../../importers/importer.ts';
import { writeRepository } from '../../importers/output/write.ts';
import type { Format } from '../../importers/registry.ts';
import { shellWord } from '../../init/shell.ts';
import { readDirectory } from '../../source/read-directory.ts';
import { UsageError } from '../../text/errors.ts';
import { plural, printable, someOf } from '../../text/words.ts';
import { isTimeZone, zoneHelp } from '../../time/cron.ts';
import type { CommonOptions } from '../options.ts';
import { colors, print, printJson } from '../output.ts';

interface Options extends CommonOptions, Hints {
  out: string;
  force?: boolean;
}

export default async function importFiles(options: Options, format: Format, paths: string[]): Promise<number> {
  const { out, timezone } = options;
  if (timezone !== undefined && !isTimeZone(timezone))
    throw new UsageError(`unknown time zone ${timezone}: ${zoneHelp(timezone)}`);
  const conversion = await convert(format, paths, options);
  const { imported, skipped, notes, secrets, files } = conversion;
  if (imported > 0) {
    writeRepository(out, files, paths, options.force ?? false);
    const written = new Set(files.map(({ path }) => path));
    const others = readDirectory(out).flatMap(({ path }) => (written.has(path) ? [] : path));
    if (others.length > 0) notes.push(`${out} also has ${someOf(others)}, to which the new settings apply`);
  }

  if (options.format === 'json') printJson({ imported, skipped, notes, secrets, files: files.map(({ path }) => path) });
  else print(...report(conversion, out));
  return imported > 0 ? 0 : 1;
}

function report({ title, imported, skipped, notes, secrets, files }: Conversion, out: string): string[] {
  const section = (heading: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [colors.bold(heading), ...lines.map((line) => `  ${printable(line)}`), ''];
  const summary = `Imported ${plural(imported, 'check')} from ${title}, and skipped ${skipped.length || 'none'}.`;
  return [
    ...section(
      'Written:',
      files.map(({ path }) => join(out, path)),
    ),
    ...section(
      'Skipped:',
      skipped.map((each) => `${placeText(each)}: ${each.name}: ${each.reason}`),
    ),
    ...section('Notes:', notes),
    ...section(
      'Secrets to set:',
      secrets.map((each) => `${each.name}: ${each.from} (${placeText(each)})`),
    ),
    imported > 0
      ? `${summary} Next: ${colors.cyan(printable(`watchbill lint -C ${shellWord(out)}`))}`
      : `${summary} Nothing was written.`,
  ];
}
