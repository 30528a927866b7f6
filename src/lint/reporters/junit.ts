import { escapeMarkup as escape } from '../../text/words.ts';
import { fullMessage, type Reporter } from './reporter.ts';

/** An error is a failed case, and a warning a passed one with output. Readers refuse a report with no case at all. */
export const junit: Reporter = ({ findings, prefix }) => {
  const cases = findings.map((finding) => {
    const [file, message] = [escape(prefix + finding.file), escape(fullMessage(finding))];
    const place = `${file}:${finding.line}:${finding.column}`;
    const body =
      finding.severity === 'error'
        ? `<failure message="${message}">${place}</failure>`
        : `<system-out>${message}</system-out>`;
    return `<testcase classname="${escape(finding.rule)}" name="${escape(finding.task ?? 'settings')} at ${place}" file="${file}">${body}</testcase>`;
  });
  if (cases.length === 0) cases.push('<testcase classname="watchbill" name="no findings"/>');
  const counts = `tests="${cases.length}" failures="${findings.filter(({ severity }) => severity === 'error').length}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `<testsuite name="watchbill" ${counts}>`,
    ...cases,
    '</testsuite>',
    '</testsuites>',
  ].join('\n');
};
