/** What the witness costs a busy guest: the same work with it and with none, taking turns. */
import { measure, median, studio } from './measure.ts';
import { smallRange, whileUp } from './small-range.ts';

const TURNS = 5;
const serve = (each: string): string => `use IO::Socket::INET;
my $server = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 99) or die $!;
sub dial { IO::Socket::INET->new(PeerAddr => '127.0.0.1', PeerPort => $server->sockport) or die $! }
sub say { syswrite $_[0], 'x' x 1000; sysread $_[1], my $text, 1000 }
${each}`;
const WORK = {
  'Starts 3,000 programs that do nothing': ['sh', '-c', 'for i in $(seq 3000); do /bin/true; done'],
  'Reads and hashes its files': [
    'sh',
    '-c',
    'for i in 1 2 3 4 5; do find /usr -type f | xargs -d "\\n" -n 200 cat | sha256sum; done',
  ],
  'Opens 10,000 connections': [
    'perl',
    '-e',
    serve(
      'for (1 .. 10000) { my $one = dial(); my $other = $server->accept; say($one, $other); say($other, $one) }',
    ),
  ],
  'Sends 400,000 messages on one': [
    'perl',
    '-e',
    serve(
      'my $one = dial(); my $other = $server->accept; for (1 .. 200000) { say($one, $other); say($other, $one) }',
    ),
  ],
};

const range = smallRange(2, 1);
const seconds = new Map<string, number[]>();
for (let turn = 0; turn < 2 * TURNS; turn += 1) {
  process.env.RANGE_STUDIO_EXEC_WITNESS = String(turn % 2);
  await whileUp(range, ({ project }) => {
    for (const [name, argv] of Object.entries(WORK)) {
      const timed = ['bash', '-c', 'TIMEFORMAT=%R; { time "$@" >/dev/null; } 2>&1', '-', ...argv];
      const [took] = measure(studio('exec', project, 'attacker', '--', ...timed)).lines;
      const key = `${name} ${turn % 2}`;
      seconds.set(key, [...(seconds.get(key) ?? []), Number(took)]);
    }
  });
}
console.log('| The guest | With no witness | With it | Cost |\n|---|---|---|---|');
for (const name of Object.keys(WORK)) {
  const [bare = 0, watched = 0] = [0, 1].map((side) =>
    median(seconds.get(`${name} ${side}`) ?? []),
  );
  console.log(
    `| ${name} | ${bare.toFixed(2)} s | ${watched.toFixed(2)} s | ${((watched / bare - 1) * 100).toFixed(1)}% |`,
  );
}
