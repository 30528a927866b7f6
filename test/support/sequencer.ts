import { readFileSync } from 'node:fs';
import { BaseSequencer } from 'vitest/node';

const startsPrograms = ({ moduleId }) =>
  /support\/cli\.ts|\b(repository|initialised|cluster)\b/i.test(readFileSync(moduleId, 'utf8'));

/**
 * Files that start programs go first. They are the slowest, so none is left to run alone at the end, and a fork costs
 * more once the other files have grown the heap of the process that they share.
 */
export class ProgramsFirst extends BaseSequencer {
  override async sort(files) {
    const rank = (file) => (file.project.config.isolate ? 0 : startsPrograms(file) ? 1 : 2);
    const ranks = new Map(files.map((file) => [file, rank(file)]));
    // oxlint-disable-next-line unicorn/no-array-sort -- it is the sequencer's own method
    return (await super.sort(files)).toSorted((a, b) => Number(ranks.get(a)) - Number(ranks.get(b)));
  }
}
