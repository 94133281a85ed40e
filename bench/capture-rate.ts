/** Finds the highest rate of small packets that is recorded whole, from several senders at once. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { measure, studio } from './measure.ts';
import { smallRange, whileUp } from './small-range.ts';

const SECONDS = 4;
const SENDERS = 4;
const RATES = [200, 300, 400, 500, 600, 700, 800, 1000, 1200].map((thousands) => 1000 * thousands);
const PORT = 4000;
const PEER = '10.77.0.250';

// Addressed to its own sender, a frame crosses the bridge and leaves by no port. Receiving would cost
// more than recording, and the senders would then give out first.
const SHORT_CIRCUIT = `ip neighbour add ${PEER} dev eth0 lladdr $(cat /sys/class/net/eth0/address)`;

// Perl's base has no fine clock, so the pace is kept by /proc/uptime, which ticks at 100 Hz.
// Option 103, UDP_SEGMENT, has a kernel that can cut one write into 50 frames.
const SEND = `
use IO::Socket::INET;
my ($peer, $rate, $seconds) = @ARGV;
my $socket = IO::Socket::INET->new(PeerAddr => $peer, Proto => 'udp') or die $!;
sub now { open my $file, '<', '/proc/uptime'; (split ' ', <$file>)[0] }
sleep 1;
setsockopt $socket, 17, 103, pack 'i', 18;
my $each = syswrite($socket, 'x' x (18 * 50)) ? 50 : 1;
my ($started, $sent) = (now(), $each > 1 ? $each : 0);
while ((my $elapsed = now() - $started) < $seconds) {
  if ($sent > $rate * $elapsed) { select undef, undef, undef, 0.002; next }
  syswrite($socket, 'x' x (18 * $each)) and $sent += $each for 1 .. 500 / $each;
}
print $sent, "\\n";`;

const range = smallRange(SENDERS, 1);
console.log(
  '| Asked, a second | Sent, a second | Sent | In the record | Coverage |\n|---|---|---|---|---|',
);
for (const rate of RATES) {
  const {
    result: sent,
    evidence,
    badges,
  } = await whileUp(range, async ({ project }) => {
    const inGuest = async (guest: string, ...command: string[]): Promise<number> => {
      const [node = '', ...argv] = studio('exec', project, guest, '--', ...command);
      return Number((await promisify(execFile)(node, argv)).stdout);
    };
    for (const { name } of range.guests) await inGuest(name, 'sh', '-c', SHORT_CIRCUIT);
    const share = [`${PEER}:${PORT}`, String(rate / SENDERS), String(SECONDS)];
    const counts = await Promise.all(
      range.guests.map(({ name }) => inGuest(name, 'perl', '-e', SEND, ...share)),
    );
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
