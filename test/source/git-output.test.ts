import fc from 'fast-check';
import { expect, it } from 'vitest';
import { gitComplaint } from '../../src/source/git.ts';
import { readCommit } from '../../src/source/read-commit.ts';
import { withoutCredentials } from '../../src/source/remote.ts';
import { forAll, soup } from '../support/arbitraries.ts';
import { repository } from '../support/files.ts';

it('reads back files of any name and content from a commit', async () => {
  const name = soup(['a', ' ', '\t', '\n', '"', '\\', 'é', '*', ':', '100644 blob ']);
  const content = soup(['\n', '\0', 'é', ' blob 3\n', ' missing\n']);
  const samples = fc.sample(fc.tuple(name, content), 100);
  const files = Object.fromEntries(samples.map(([each, text], i) => [`tasks/${i}${each}.yaml`, text]));
  const { directory, first } = repository(files);
  const read = await readCommit({ kind: 'commit', repository: directory, commit: first, prefix: '' }, () => false);
  expect(Object.fromEntries(read.map(({ path, bytes }: any) => [path, String(bytes)]))).toEqual(files);
});

it("puts any complaint of git's on one line, without a URL's password", () => {
  const noise = soup(['fatal: ', 'hint: ', '\n', '\r', ' ', "'", '@', ':', '/', 'https://', 'a']);
  const login = soup(['a', ':', '@', '%40', '.'], 4);
  forAll(fc.tuple(noise, fc.constantFrom('https', 'ssh'), login, noise), ([before, scheme, more, after]) => {
    const said = withoutCredentials(gitComplaint(`${before} ${scheme}://ada:${more}hunter2${more}@host/x ${after}`));
    expect(said).not.toMatch(/[\r\n]|hunter2/);
  });
});
