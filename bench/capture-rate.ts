/** Finds the highest rate of small packets that is recorded whole, from several senders at once. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { measure, studio } from './measure.ts';
import { smallRange, whileUp } from './small-range.ts';

const SECONDS = 4;
const SENDERS = 4;
const RATES = [100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 800_000, 1_200_000];
const PORT = 4000;

// The receiver never reads: a bound socket is enough to keep it from answering with ICMP.
const RECEIVE = `
use IO::Socket::INET;
my $socket = IO::Socket::INET->new(LocalPort => ${PORT}, Proto => 'udp') or die $!;
exit if fork;
setpgrp; close STDOUT; close STDERR; sleep;`;

// Perl's base has no fine clock, so the pace is kept by /proc/uptime, which ticks at 100 Hz.
// Option 103, UDP_SEGMENT, has a kernel that can cut one write into 50 frames.
const SEND = `
use IO::Socket::INET;
my ($peer, $rate, $seconds) = @ARGV;
my $socket = IO::Socket::INET->new(PeerAddr => $peer, Proto => 'udp') or die $!;
sub now { open my $file, '<', '/proc/uptime'; (split ' ', <$file>)[0] }
syswrite $socket, 'resolve the address first'; sleep 1;
setsockopt $socket, 17, 103, pack 'i', 18;
my $each = syswrite($socket, 'x' x (18 * 50)) ? 50 : 1;
my ($started, $sent) = (now(), $each > 1 ? $each : 0);
while ((my $elapsed = now() - $started) < $seconds) {
  if ($sent > $rate * $elapsed) { select undef, undef, undef, 0.002; next }
  syswrite($socket, 'x' x (18 * $each)) and $sent += $each for 1 .. 500 / $each;
}
print $sent + 1, "\\n";`;

const range = smallRange(SENDERS + 1, 1);
const [receiver, ...senders] = range.guests;
console.log(
  '| Asked, a second | Sent, a second | Sent | In the record | Coverage |\n|---|---|---|---|---|',
);
for (const rate of RATES) {
  const {
    result: sent,
    evidence,
    badges,
  } = await whileUp(range, async ({ project }) => {
    const perl = async (guest = '', ...args: string[]): Promise<number> => {
      const [node = '', ...argv] = studio('exec', project, guest, '--', 'perl', '-e', ...args);
      return Number((await promisify(execFile)(node, argv)).stdout);
    };
    await perl(receiver?.name, RECEIVE);
    const share = [`${receiver?.ip}:${PORT}`, String(rate / SENDERS), String(SECONDS)];
    const counts = await Promise.all(senders.map(({ name }) => perl(name, SEND, ...share)));
    return counts.reduce((sum, count) => sum + count);
  });
  const listing = studio(
    'packets',
    evidence,
    '--conversations',
    '--json',
    '--filter',
    `udp.dstport == ${PORT}`,
  );
  const recorded = measure(listing).lines.reduce((sum, line) => sum + JSON.parse(line).packets, 0);
  const figures = [rate, Math.round(sent / SECONDS), sent, recorded];
  console.log(
    `| ${figures.map((figure) => figure.toLocaleString('en')).join(' | ')} | ${badges.coverage} |`,
  );
  if (recorded < sent || sent < 0.9 * rate * SECONDS) break;
}
