import fc from 'fast-check';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { findNeedle, folded, needleOf } from '../../src/retention/erasure/needle.js';
import { Folder } from '../../src/spool/log/folder.js';
import { frameHead, HEAD_BYTES, readFrames } from '../../src/spool/log/frames.js';
import { listSegments, markerOf, move, pathOf } from '../../src/spool/log/segments.js';
import { makeProject } from '../support/process.js';

const SEEDED = { seed: 16, numRuns: 500 };
const MARKER = Buffer.from('8d1c03f7a45be962', 'hex');

const frame = (payload, marker = MARKER) => Buffer.concat([frameHead(marker, payload), payload]);
const bytes = fc.uint8Array({ maxLength: 60 }).map((array) => Buffer.from(array));
/** Some hold a whole frame, as a sender could make one who does not know the marker. */
const payloads = fc.array(
  fc.oneof(
    bytes,
    bytes.map((inner) => frame(inner, Buffer.alloc(8, 1))),
  ),
  { minLength: 1, maxLength: 8 },
);

function logOf(written) {
  let end = 0;
  const records = written.map((payload) => ({
    payload,
    start: end,
    end: (end += HEAD_BYTES + payload.length),
  }));
  return { records, log: Buffer.concat(written.map((payload) => frame(payload))) };
}

test('a log that is cut anywhere gives every whole record, and calls the rest torn', () => {
  const property = fc.property(payloads, fc.nat(), (written, place) => {
    const { records, log } = logOf(written);
    const cut = place % (log.length + 1);
    const whole = records.filter(({ end }) => end <= cut);
    expect(readFrames(log.subarray(0, cut), MARKER)).toEqual({
      payloads: whole.map(({ payload }) => payload),
      damaged: [],
      tornBytes: cut - (whole.at(-1)?.end ?? 0),
    });
  });
  fc.assert(property, SEEDED);
});

test('damage anywhere costs only the records that it touches, and none of their bytes', () => {
  const flips = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 255 })), {
    minLength: 1,
    maxLength: 6,
  });
  const property = fc.property(
    payloads,
    flips,
    fc.option(fc.tuple(fc.nat(), fc.nat(80))),
    (written, flips, hole) => {
      const { records, log } = logOf(written);
      const harmed = Buffer.from(log);
      for (const [place, mask] of flips) harmed[place % log.length] ^= mask;
      if (hole)
        harmed
          .subarray(hole[0] % log.length)
          .subarray(0, hole[1])
          .fill(0);
      const isIntact = ({ start, end }) => harmed.subarray(start, end).equals(log.subarray(start, end));

      const read = readFrames(harmed, MARKER);
      expect(read.payloads).toEqual(records.filter(isIntact).map(({ payload }) => payload));
      expect(read.tornBytes).toBe(0);
      const touched = records.filter((record) => !isIntact(record));
      expect(Buffer.concat(read.damaged)).toEqual(
        Buffer.concat(touched.map(({ start, end }) => harmed.subarray(start, end))),
      );
    },
  );
  fc.assert(property, SEEDED);
});

function openFolder(maxBytes = 2 ** 20, dir = join(makeProject(), 'spool')) {
  return new Folder(dir, { address: 'aa', database: 'bb' }, maxBytes, () => new Date());
}

test('nothing is lost to a drainer that takes files from under their writers', async () => {
  const one = openFolder();
  const other = openFolder(undefined, one.dir);
  const drained = new Set();
  async function drain() {
    for (const listed of await listSegments(one.dir)) {
      const path = pathOf(one.dir, await move(one.dir, listed, 'draining-01'));
      for (const payload of readFrames(readFileSync(path), markerOf(listed)).payloads)
        drained.add(String(payload));
      rmSync(path);
    }
  }
  const write = async (folder, name) => {
    for (let count = 0; count < 15; count++) await folder.append('events', Buffer.from(`${name} ${count}`));
  };
  let isWriting = true;
  const writing = Promise.all([write(one, 'a'), write(one, 'b'), write(other, 'c')]).finally(
    () => (isWriting = false),
  );
  for (let round = 0; round < 200 && isWriting; round++) await drain();
  await writing;
  await drain();
  await Promise.all([one.close(), other.close()]);
  expect(drained.size).toBe(45);
});

test('a disk that fills in the middle of a write fails that write alone', async () => {
  const folder = openFolder();
  await folder.append('events', Buffer.from('before'));
  const handle = await open(folder.dir);
  const write = vi
    .spyOn(Object.getPrototypeOf(handle), 'appendFile')
    // oxlint-disable-next-line typescript/no-misused-promises -- the spy's type is unknown; appendFile gives a promise
    .mockImplementation(async function (bytes) {
      await this.write(bytes.subarray(0, -1));
      throw new Error('ENOSPC: no space left on device');
    });
  await handle.close();
  for (const _ of [1, 2, 3])
    await expect(folder.append('events', Buffer.from('lost'))).rejects.toThrow('ENOSPC');
  expect(folder.problem).toContain('ENOSPC');
  write.mockRestore();
  await folder.append('events', Buffer.from('after'));
  await folder.close();

  const read = (segment) => readFrames(readFileSync(pathOf(folder.dir, segment)), markerOf(segment));
  expect((await listSegments(folder.dir)).map(read)).toEqual([
    { payloads: [Buffer.from('before')], damaged: [], tornBytes: HEAD_BYTES + 3 },
    { payloads: [Buffer.from('after')], damaged: [], tornBytes: 0 },
  ]);
  expect(folder.problem).toBeUndefined();
});

test('a record that is listed while it is being synced counts once', async () => {
  const folder = openFolder(2000);
  const record = Buffer.alloc(1000 - HEAD_BYTES);
  await folder.tryWriting();
  const handle = await open(folder.dir);
  // oxlint-disable-next-line typescript/no-misused-promises -- the spy's type is unknown; datasync gives a promise
  vi.spyOn(Object.getPrototypeOf(handle), 'datasync').mockImplementation(() => folder.list());
  await handle.close();
  await folder.append('events', record);
  await folder.append('events', record);
  await expect(folder.append('events', Buffer.alloc(0))).rejects.toThrow('no room for more events');
  await folder.close();
});

test('files are private, refusals get a quarter of the room, and other processes count against it', async () => {
  const folder = openFolder(4000);
  const record = Buffer.alloc(1000 - HEAD_BYTES);
  await folder.append('refusals', record);
  await expect(folder.append('refusals', record)).rejects.toThrow('no room for more refusals');
  await Promise.all([folder.append('events', record), folder.append('events', record)]);

  const other = openFolder(4000, folder.dir);
  await other.list();
  await other.append('events', record);
  await expect(other.append('events', record)).rejects.toThrow('no room for more events');
  expect(other.hasRoom).toBe(false);
  await Promise.all([folder.close(), other.close()]);
  expect(statSync(folder.dir).mode & 0o777).toBe(0o700);
  for (const name of readdirSync(folder.dir))
    expect(statSync(join(folder.dir, name)).mode & 0o777).toBe(0o600);
});

test("an erasure's needle finds its text in any letter case, and nothing else", () => {
  const text = (limits) => fc.string({ unit: fc.constantFrom(...Array.from('aAbB@.İıΣσςß😀')), ...limits });
  const property = fc.property(
    text({ minLength: 1, maxLength: 3 }),
    text({ maxLength: 40 }),
    (term, haystack) => {
      const at = folded(haystack).indexOf(folded(term));
      expect(findNeedle(needleOf(term, folded), haystack, folded)).toBe(
        at < 0 ? undefined : haystack.slice(at, at + term.length),
      );
    },
  );
  fc.assert(property, SEEDED);
});
