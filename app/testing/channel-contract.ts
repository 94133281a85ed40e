import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import type { Job } from '../../core/run/job.ts';
import { OUTPUT_LIMIT_BYTES } from '../../core/runtime/channel/channel.ts';
import { rangeOracle } from '../runs/oracle.ts';
import { cli } from './harness.ts';

const patiently = { timeout: 120_000 };

/** What every kind of guest must do. The run has a Debian guest `box`, and outlives the tests. */
export function channelContract(runningJob: () => Job, { lanes = 5, rounds = 8 } = {}): void {
  async function attach() {
    const { summary, running } = runningJob();
    const oracle = await rangeOracle(summary.project);
    const sh = async (script: string) =>
      (await oracle.exec('box', ['sh', '-c', script])).stdout.toString().trim();
    return { oracle, sh, running, project: summary.project };
  }

  test('commands run as asked, with exact bytes, statuses and users', async () => {
    const { oracle, sh } = await attach();
    const bytes = randomBytes(300_000);
    const echoed = await oracle.exec('box', ['sh', '-c', 'cat; printf warning >&2; exit 3'], {
      input: bytes,
    });
    expect([echoed.rc, echoed.stdout.equals(bytes), String(echoed.stderr)]).toEqual([
      3,
      true,
      'warning',
    ]);

    const awkward = ['', '$(id)', "it's", 'a\nb', '*', '-n', 'ünï', 'x'.repeat(100_000)];
    expect(String((await oracle.exec('box', ['printf', '[%s]', ...awkward])).stdout)).toBe(
      awkward.map((text) => `[${text}]`).join(''),
    );
    const whoami = 'echo $(id -un) $(id -G) $PWD $HOME $NOTE >/dev/stdout';
    const who = await oracle.exec('box', ['sh', '-c', whoami], {
      user: 'nobody',
      cwd: '/tmp',
      env: { NOTE: 'hi' },
    });
    expect(String(who.stdout)).toBe('nobody 65534 /tmp /nonexistent hi\n');
    expect(await sh('cat; echo $PWD $(umask)')).toBe('/root 0022');
    expect(String((await oracle.exec('box', ['ls', '--version'])).stdout)).toContain(
      'GNU coreutils',
    );
    expect((await oracle.exec('box', ['no-such-program'])).rc).toBe(127);
    expect((await oracle.exec('box', ['sh', '-c', 'kill -INT $$'])).rc).toBe(130);
    await expect(oracle.exec('box', ['id'], { user: 'zed' })).rejects.toMatchObject({
      code: 'unknown-user',
    });
    await expect(oracle.exec('nope', ['id'])).rejects.toMatchObject({
      code: 'unknown-guest',
      hint: 'Use one of: box, attacker.',
    });
  });

  test('commands that overlap each run once, and get their own output', async () => {
    const { sh } = await attach();
    const turns = Array.from({ length: rounds }, (_, turn) => String(turn));
    const takeTurns = async (lane: string) => {
      for (const turn of turns) {
        expect(await sh(`echo ${turn} >>/tmp/${lane}; echo ${lane}${turn}`)).toBe(lane + turn);
      }
      expect(await sh(`cat /tmp/${lane}`)).toBe(turns.join('\n'));
    };
    await Promise.all(Array.from({ length: lanes }, (_, lane) => takeTurns(`lane${lane}-`)));
  });

  test('a background program that is slow to reach its setsid outlives the command', async () => {
    const { sh } = await attach();
    // It stays runnable for 0.9 s, as one does that waits for a processor.
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is shell text
    const now = 'read -r now _ </proc/uptime; now=${now%.*}${now#*.}';
    const dawdle = `${now}; end=$((now + 90)); while [ $now -lt $end ]; do ${now}; done`;
    await sh(`(${dawdle}; exec setsid touch /detached) >/dev/null 2>&1 &`);
    await expect.poll(() => sh('ls /detached'), patiently).toBe('/detached');
  });

  test('a budget or a cancel ends all that a command started, and output is capped', async () => {
    const { oracle, sh } = await attach();
    const sleepers = () =>
      sh('/.range-studio/busybox ps -o args | grep -c "^[a-z/]*sleep 7[0-9][0-9]$"');
    const stubborn = ['sh', '-c', 'trap "" TERM; sleep 701 & sleep 702'];
    expect(await oracle.exec('box', stubborn, { budgetMs: 1000 })).toMatchObject({
      rc: 124,
      timedOut: true,
    });
    expect(await oracle.exec('box', ['sh', '-c', 'exit 124'])).toMatchObject({
      rc: 124,
      timedOut: false,
    });
    await sh('sleep 703 &');
    await expect.poll(sleepers, patiently).toBe('0');
    const cancel = new AbortController();
    const abandoned = oracle.exec('box', ['sleep', '704'], { signal: cancel.signal });
    await expect.poll(sleepers, patiently).toBe('1');
    cancel.abort();
    await expect(abandoned).rejects.toThrow();
    await expect.poll(sleepers, patiently).toBe('0');

    const flood = await oracle.exec('box', [
      'head',
      '-c',
      String(OUTPUT_LIMIT_BYTES + 1),
      '/dev/zero',
    ]);
    expect([flood.stdout.length, flood.stdoutTruncated, flood.stderrTruncated]).toEqual([
      OUTPUT_LIMIT_BYTES,
      true,
      false,
    ]);
  });

  test('a command that keeps its background ends by itself, and what it left can go on writing', async () => {
    const { oracle, sh } = await attach();
    const kept = async (script: string, options = {}) => {
      const all = { keepsBackground: true, budgetMs: Infinity, ...options };
      const { rc, stdout, stderr } = await oracle.exec('box', ['sh', '-c', script], all);
      return [rc, String(stdout), String(stderr)];
    };
    const later = 'until [ -e /tmp/go ]; do sleep 0.1; done; seq 200000 && seq 200000 >&2';
    expect(await kept(`(${later} && touch /tmp/lived) & echo out; printf err >&2; exit 3`)).toEqual(
      [3, 'out\n', 'err'],
    );
    const input = Buffer.from('in');
    expect(
      await kept('cat; env | grep -c RANGE_STUDIO; pwd >/dev/stdout', {
        input,
        user: 'nobody',
        cwd: '/tmp',
      }),
    ).toEqual([0, 'in0\n/tmp\n', '']);
    expect(await kept('echo last; kill 0')).toEqual([143, 'last\n', '']);
    // A busy VM can spend a short budget before the command has begun.
    let budgetMs = 500;
    const cutOff = () => {
      budgetMs *= 2;
      return kept('sleep 801 & echo so far; sleep 802', { budgetMs });
    };
    await expect.poll(cutOff, patiently).toEqual([124, 'so far\n', '']);
    const listed = 'cat /proc/[0-9]*/cmdline 2>/dev/null | tr "\\0" " "';
    expect(await sh(listed)).not.toMatch(/sleep 80\d/);
    await sh('touch /tmp/go');
    await expect.poll(() => sh('ls /tmp/lived'), patiently).toBe('/tmp/lived');
  });

  test('files go in and out whole, with every interface down', async () => {
    const { oracle, sh } = await attach();
    await sh('ip link set eth0 down; ip link set lo down');
    const bytes = randomBytes(2_000_000);
    const path = "/srv/new folder/it's.bin";
    await oracle.writeFile('box', path, bytes, { mode: '600' });
    await oracle.writeFile('box', '/dev/shm/empty', '');
    expect((await oracle.readFile('box', path)).equals(bytes)).toBe(true);
    expect(await sh('stat -c "%a %s" /srv/*/* /dev/shm/empty')).toBe('600 2000000\n644 0');
    await expect(oracle.readFile('box', path, { user: 'nobody' })).rejects.toThrow(
      'Permission denied',
    );
    await expect(oracle.readFile('box', '/srv')).rejects.toThrow('Is a directory');
    await expect(oracle.writeFile('box', '/dev/full', 'x')).rejects.toThrow('No space left');
    await expect(oracle.readFile('box', '/absent')).rejects.toMatchObject({
      code: 'guest-file-read-failed',
    });
    await expect(oracle.writeFile('box', '/.range-studio/busybox', 'x')).rejects.toThrow(
      'Read-only',
    );
    await expect(oracle.readFile('box', '/dev/zero')).rejects.toMatchObject({
      code: 'file-too-large',
    });
    expect(await sh('ip -o link show up | wc -l; ip link set lo up; ip link set eth0 up')).toBe(
      '0',
    );
  });

  test('`exec` passes everything through, and a terminal has its user and follows its size', async () => {
    const { project, running } = await attach();
    const passed = await cli(
      ['exec', '-i', project, 'box', '--', 'sh', '-c', 'cat; echo "$0" >&2; exit 9', '--user'],
      { input: 'typed' },
    );
    expect(passed).toMatchObject({ status: 9, stdout: 'typed', stderr: '--user\n' });

    const { terminals } = running;
    const session = await running.openTerminal({
      guest: 'box',
      user: 'nobody',
      cols: 80,
      rows: 24,
    });
    let shown = '';
    const ended = (async () => {
      for await (const text of terminals.output(session)) shown += text;
    })();
    terminals.write(session, 'echo "$(id -un) $(stty size </dev/tty)"\n');
    await expect.poll(() => shown, patiently).toContain('nobody 24 80');
    await terminals.resize(session, { cols: 123, rows: 45 });
    terminals.write(session, 'stty size; exit\n');
    await ended;
    expect(shown).toContain('45 123');

    await terminals.close(await running.openTerminal({ guest: 'box', cols: 80, rows: 24 }));
    await expect(
      running.openTerminal({ guest: 'box', user: 'zed', cols: 80, rows: 24 }),
    ).rejects.toMatchObject({
      code: 'unknown-user',
    });
  });
}
