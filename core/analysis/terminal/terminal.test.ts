import { readFileSync } from 'node:fs';
import headless from '@xterm/headless';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { corpus, hasCorpus, inMemory, jsonLines } from '../replay/testing/recordings.ts';
import { readCast } from './cast-reader.ts';
import { Emulator } from './emulator.ts';
import { castOf, textOf } from './excerpt.ts';
import { Player } from './player.ts';
import { screenOf } from './screen.ts';
import { searchTrack } from './search.ts';
import { Track } from './track.ts';
import { commandIn, Transcriber } from './transcript.ts';

const V2 = { version: 2, width: 80, height: 24 };
const read = (content) => readCast(inMemory(content));
const textAt = async (track, wall) => (await new Player(track).screenAt(wall)).text;

/** An event each second, from 1. */
function trackOf(events, size = { cols: 80, rows: 24 }) {
  const track = new Track(size);
  for (const [place, event] of events.entries()) track.add(place + 1, event);
  return track;
}

async function expectSeeksEqualPlaying(track, times) {
  const straight = new Emulator(track.size);
  const screens = new Map([[-1, screenOf(straight)]]);
  for (const [place, event] of [...track.events].entries()) {
    straight.apply(event);
    if (times.includes(track.times.get(place)))
      screens.set(track.times.get(place), screenOf(straight));
  }
  const player = new Player(track, 20);
  await player.screenAt(Number.POSITIVE_INFINITY);
  for (const wall of times) expect(await player.screenAt(wall)).toEqual(screens.get(wall));
}

describe('an odd cast', () => {
  const plain = jsonLines(V2, [1, 'o', 'café'], [2, 'o', '!']);

  test.each([
    ['bare carriage returns', plain.replaceAll('\n', '\r')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${plain}`, 'utf16le').swap16()],
  ])('reads the same with %s', async (_, content) => {
    const { track, notices } = await read(content);
    expect([await textAt(track, 9), notices]).toEqual(['café!', []]);
  });

  test('is refused in UTF-16 that has no mark', async () => {
    await expect(read(Buffer.from(plain, 'utf16le'))).rejects.toMatchObject({
      code: 'invalid-cast',
    });
  });

  test('says which parts of its header were not used', async () => {
    const { notices } = await read(jsonLines({ ...V2, width: null, timestamp: 1_509_091_818_000 }));
    expect(notices).toEqual([expect.stringContaining('80x24'), expect.stringContaining('seconds')]);
  });

  test('keeps a whole frame of millions of escapes when it is cut', async () => {
    const frames = `[1,"${'\\n'.repeat(9e6)}"],[1,"a\\"]\\\\"],[2,"cut`;
    const { track } = await read(`{"version":1,"width":80,"height":24,"stdout":[${frames}`);
    const [first, ...rest] = track.events;
    expect([first.length, ...rest]).toEqual([9e6, 'a"]\\']);
  });

  test('cannot have a pile of combining marks repeated', async () => {
    const track = trackOf([`a${'\u0301'.repeat(40)}\x1b[5b b\x1b[2b`]);
    expect((await textAt(track, 1)).replaceAll('\u0301', '')).toBe('a bbb');
  });
});

describe.skipIf(!hasCorpus)('the corpus', () => {
  test.each([
    ['v1-full.json', 1, 100, 50, 3, 10.500001],
    ['v1-vim.json', 1, 80, 40, 25, 6.456541],
    ['v2-full.cast', 2, 100, 50, 5, 10.5],
    ['v2-null-env.cast', 2, 100, 50, 1, 1.23],
    ['v2-markers-input.cast', 2, 80, 24, 9, 2],
    ['v2-welcome.cast', 2, 80, 20, 786, 119.207933],
    ['v3-full.cast', 3, 100, 50, 5, 13.400002],
    ['v3-resizing.cast', 3, 80, 24, 6, 2.1],
    ['v3-comments-blank-lines.cast', 3, 96, 26, 4, 9.481455],
  ])(
    '%s gives its figures, and seeks as it plays',
    async (name, version, cols, rows, events, duration) => {
      const cast = await read(readFileSync(corpus('casts', name)));
      expect(cast).toMatchObject({
        version,
        events,
        duration,
        notices: [],
        track: { size: { cols, rows } },
      });
      const times = Array.from(cast.track.events, (_, place) => cast.track.times.get(place));
      await expectSeeksEqualPlaying(
        cast.track,
        times.filter((_, place) => place % Math.ceil(events / 25) === 0).reverse(),
      );
    },
  );
});

describe('reading', () => {
  test('times are delays in versions 1 and 3, and an idle limit never changes them', async () => {
    const events = [
      [1, 'o', 'a'],
      [1, 'o', 'b'],
      [1, 'z', {}],
    ];
    const v1 = JSON.stringify({
      ...V2,
      version: 1,
      stdout: [
        [1, 'a'],
        [1, 'b'],
        [1, 'c'],
      ],
    });
    const v3 = jsonLines(
      { version: 3, term: { cols: 9, rows: 9 }, idle_time_limit: 0.1, later: true },
      ...events,
    );
    const casts = await Promise.all([v1, jsonLines(V2, ...events), v3].map(read));
    expect(casts.map(({ duration, notices }) => [duration, notices.length])).toEqual([
      [3, 0],
      [1, 0],
      [3, 0],
    ]);
  });

  test('a bad line loses only itself, and a cut one is named', async () => {
    const { track, notices } = await read(
      `${jsonLines(V2, [1, 'o', 'a'])}oops\n\n${jsonLines([2, 'o', 'b'])}[4.2, "o", "hel`,
    );
    expect(await textAt(track, 9)).toBe('ab');
    expect(notices).toEqual([
      'Line 3, after 1 s, is not an event, and was left out.',
      'Line 6, after 2 s, is cut short.',
    ]);
  });

  test('a cut version 1 cast plays its whole frames', async () => {
    const { track, notices } = await read(
      '{\n"version": 1, "width": 9, "height": 2, "stdout": [\n[1, "a]\\""],\n[2, "b',
    );
    expect([await textAt(track, 9), notices]).toEqual([
      'a]"',
      ['The file is cut or damaged after frame 1, at 1 s.'],
    ]);
  });

  test.each(['utf8', 'utf16le'] as const)(
    'a cast saved as %s with a mark and CRLF reads like any other',
    async (encoding) => {
      const cast = await read(
        Buffer.from(`\ufeff${jsonLines(V2, [1, 'o', 'ż']).replaceAll('\n', '\r\n')}`, encoding),
      );
      expect([await textAt(cast.track, 1), cast.notices]).toEqual(['ż', []]);
    },
  );

  test('a later version is refused by name', async () => {
    await expect(read(jsonLines({ ...V2, version: 4 }))).rejects.toMatchObject({
      code: 'unsupported-version',
    });
  });
});

describe('seeking', () => {
  const sequences =
    '?1049h ?1049l ?47h ?47l 2;4r r ?6h ?6l ?7l ?7h 4h 4l 20h 20l ?25l ?25h 31m 1;44m 38;2;1;2;3m m H 3;7H 2A 2J K 2L M 2P 3@ S T 3g Z 3b s u !p';
  const piece = fc.oneof(
    fc.constantFrom(
      'lqk',
      'a long run of text',
      '\r\n',
      '\n',
      '\t',
      '\b',
      '世界',
      '😀',
      'e\u0301',
      '\x0e',
      '\x0f',
      '\x1b]0;title\x07',
    ),
    fc.constantFrom(
      ...sequences.split(' ').map((rest) => `\x1b[${rest}`),
      ...'7 8 M H c (0 (B )0'.split(' ').map((rest) => `\x1b${rest}`),
    ),
  );
  const size = fc.record({
    cols: fc.integer({ min: 4, max: 20 }),
    rows: fc.integer({ min: 2, max: 8 }),
  });
  // Cut anywhere, so that events end inside sequences and surrogate pairs.
  const output = fc
    .tuple(fc.array(piece, { maxLength: 12, size: 'max' }), fc.integer({ min: 1, max: 30 }))
    .map(([pieces, length]) => pieces.join('').match(new RegExp(`[^]{1,${length}}`, 'g')) ?? ['']);

  test('equals playing straight through', async () => {
    const events = fc.array(
      fc.oneof(
        { arbitrary: output, weight: 6 },
        size.map((one) => [one]),
      ),
      { minLength: 1, maxLength: 25, size: 'max' },
    );
    await fc.assert(
      fc.asyncProperty(
        events,
        size,
        fc.array(fc.nat(), { minLength: 6 }),
        async (groups, first, picks) => {
          const track = trackOf(groups.flat(), first);
          await expectSeeksEqualPlaying(track, [
            ...picks.map((pick) => 1 + (pick % track.events.length)),
            -1,
          ]);
        },
      ),
      { seed: 7, numRuns: 250 },
    );
  });

  test('events come back as they went in, across many compressed blocks', () => {
    const event = fc.oneof(
      size,
      output.map(([text]) => text),
      fc.tuple(output, fc.nat(20_000)).map(([[text], times]) => text.repeat(times)),
    );
    const property = fc.property(fc.array(event, { maxLength: 30, size: 'max' }), (events) => {
      const track = trackOf(events);
      const backwards = events.map((_, place) => track.events.get(events.length - 1 - place));
      expect(backwards.reverse()).toEqual(events);
    });
    return fc.assert(property, { seed: 7, numRuns: 40 });
  });

  test('a resize holds after a jump past it, and is undone by a jump back', async () => {
    const player = new Player(trackOf(['a', { cols: 100, rows: 30 }, `\r\n${'x'.repeat(90)}`]));
    expect(await player.screenAt(3)).toMatchObject({
      cols: 100,
      rows: 30,
      text: `a\n${'x'.repeat(90)}`,
    });
    expect(await player.screenAt(1)).toMatchObject({ cols: 80, rows: 24, text: 'a' });
  });

  test('a surrogate pair split across events is one character', async () => {
    expect(await textAt(trackOf(['\ud83d', '\ude00']), 2)).toBe('😀');
  });

  test('the screen is that of xterm fed in the ordinary way, and painting it gives the same text', async () => {
    const recorded = `${'line\r\n'.repeat(9)}\x1b[31m${'wide 世界 '.repeat(4)}\x1b[m\r\n$ `;
    const screen = await new Player(trackOf([recorded], { cols: 20, rows: 5 })).screenAt(1);
    for (const text of [recorded, screen.styled]) {
      const terminal = new headless.Terminal({ cols: 20, rows: 5, allowProposedApi: true });
      await new Promise<void>((resolve) => terminal.write(text, resolve));
      const { active } = terminal.buffer;
      expect(
        [0, 1, 2, 3, 4]
          .map((row) =>
            active
              .getLine(active.baseY + row)
              .translateToString()
              .trimEnd(),
          )
          .join('\n'),
      ).toBe(screen.text);
    }
  });

  test('clipboard writes, links, queries and endless repeats leave only text', async () => {
    const endless = [...'ILMSTZ'].map((final) => `\x1b[2147483647${final}`).join('');
    const track = trackOf([
      `${endless}\x1b[H\x1b]52;c;c2VjcmV0\x07\x1b[6n\x1b[c\x1b]8;;https://example.invalid\x07link\x1b]8;;\x07`,
      'x\x1b[2147483647b',
    ]);
    expect((await new Player(track).screenAt(1)).styled).toBe('link');
    expect((await textAt(track, 2)).replaceAll('\n', '')).toBe(`link${'x'.repeat(1001)}`);
  });
});

describe('lines', () => {
  const typed = trackOf([
    '\x1b]0;t\x07\x1b[1',
    ';32mme@box\x1b[m:~$ ',
    ...'nmpa',
    '\b\b\x1b[K',
    ...'ap -v',
    '\r\n',
    '10%\r',
    '99%\r',
    'done\r\n',
    'me@box:~$ ',
  ]);

  test('search finds what was typed key by key, when it was complete, and what was drawn over', async () => {
    expect(await Array.fromAsync(searchTrack(typed, 'NMAP'))).toMatchObject([
      { wall: 9, text: 'me@box:~$ nmap -v' },
    ]);
    expect(await Array.fromAsync(searchTrack(typed, '%'))).toMatchObject([
      { wall: 14, text: '10%' },
    ]);
    expect(await Array.fromAsync(searchTrack(typed, '32m'))).toEqual([]);
  });

  test('a command is what follows a prompt, even when it wraps', () => {
    const found = [];
    const track = trackOf(
      ['[a@b ~]$ echo 123456 \r789\r\n', '# a comment\r\n', 'bash-5.2# id\r\n', 'a@b:~$ \r\n'],
      { cols: 20, rows: 5 },
    );
    new Transcriber(track, (line) => found.push(commandIn(line))).readUntil(4);
    expect(found.filter(Boolean)).toEqual(['echo 123456789', 'id']);
  });

  test('a range is exported as text, and as a cast that opens on the screen of its time', async () => {
    expect([...textOf(typed, { from: 14, to: 16 })].join('')).toBe('done\n');
    const details = {
      title: 't',
      dated: true,
      markers: [
        { wall: 12, text: 'here' },
        { wall: 17, text: 'later' },
      ],
    };
    const cast = await read(
      (await Array.fromAsync(castOf(typed, { from: 10.5, to: 16 }, details))).join(''),
    );
    expect(cast.markers).toEqual([{ wall: 12, label: 'here' }]);
    for (const wall of [10.5, 12, 16])
      expect(await textAt(cast.track, wall)).toBe(await textAt(typed, wall));
  });
});

test('a title that trickles in, however long, is left out of the text', () => {
  const track = trackOf(['$ l\x1b]0;', ...Array(70_000).fill('t'), '\x1b', '\\s\r\n']);
  expect([...textOf(track, { from: 0, to: 1e6 })]).toEqual(['$ ls\n']);
});

test('wide characters take their columns, and what was typed is searched', async () => {
  const events = [
    [1, 'o', '🟢漢e\u0301 notez\r\x1b[10Cs\r\n'],
    [2, 'i', 'tangex\x7f'],
    [3, 'i', 'rine\r'],
  ];
  const { track } = await readCast(
    inMemory(jsonLines({ version: 2, width: 40, height: 3 }, ...events)),
  );
  const found = (text) => Array.fromAsync(searchTrack(track, text));
  expect((await new Player(track).screenAt(9)).text).toContain('🟢漢e\u0301 notes');
  expect(await found('notes')).toMatchObject([{ text: '🟢漢e\u0301 notes' }]);
  expect(await found('tangerine')).toMatchObject([{ wall: 3, isInput: true }]);
});
