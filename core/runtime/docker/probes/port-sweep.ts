import { StudioError } from '../../../base/errors.ts';
import { quote } from '../../../base/shell-text.ts';
import type { Channel } from '../../channel/channel.ts';
import { exec } from '../../channel/operations.ts';
import type { SweepAnswer, SweepTarget } from '../../probes.ts';
import type { DockerGuest } from '../docker-guest.ts';
import type { HelperShell } from '../helpers/helper-shell.ts';
import { inNetworkOf } from '../helpers/wiring-helper.ts';

const GUEST_BUDGET_MS = 120_000;

// A process for each 256 ports stays under the usual limit on open files, and all wait together.
// The wait is just over a second, so that a lost SYN is sent once more.
const SWEEP = String.raw`
use strict; use Socket; use Fcntl; use Errno 'ECONNREFUSED';
$| = 1;
sub connections {
  my ($address, @ports) = @_;
  my %pending;
  for my $port (@ports) {
    socket my $socket, PF_INET, SOCK_STREAM, 0 or die "socket: $!\n";
    fcntl $socket, F_SETFL, O_NONBLOCK;
    connect $socket, sockaddr_in($port, inet_aton $address);
    $pending{fileno $socket} = [$socket, $port];
  }
  for (my $left = 1.1; %pending && $left > 0;) {
    my $ready = '';
    vec($ready, $_, 1) = 1 for keys %pending;
    (undef, $left) = select undef, $ready, undef, $left;
    for (grep { vec $ready, $_, 1 } keys %pending) {
      my ($socket, $port) = @{delete $pending{$_}};
      if (getpeername $socket) { print "$address tcp/$port open\n"; next }
      my $error = unpack 'i', getsockopt $socket, SOL_SOCKET, SO_ERROR;
      print "$address tcp/$port closed\n" if $error == ECONNREFUSED;
    }
  }
}
sub ping {
  my ($address) = @_;
  socket my $socket, PF_INET, SOCK_RAW, 1 or die "icmp: $!\n";
  connect $socket, sockaddr_in(0, inet_aton $address) or return;
  send $socket, pack('CCnnn', 8, 0, 0xf7fd, 1, 1), 0;
  for (my $left = 1.1; $left > 0;) {
    my $ready = '';
    vec($ready, fileno $socket, 1) = 1;
    (my $count, $left) = select $ready, undef, undef, $left;
    next unless $count > 0 && defined recv $socket, my $packet, 100, MSG_DONTWAIT;
    return print "$address icmp open\n" if substr($packet, 20, 1) eq "\0";
  }
}
sub apart { my $pid = fork // die "fork: $!\n"; $pid or $_[0]->(), exit }
for (@ARGV) {
  my ($address, $pings, @ports) = split /,/;
  apart sub { ping $address } if $pings;
  while (my @some = splice @ports, 0, 256) { apart sub { connections $address, @some } }
}
my $failed;
$failed ||= $? while wait > 0;
exit !!$failed;`;

/** A VM's addresses are not in any namespace of the engine's host, so it must sweep for itself. */
async function sweepInGuest(channel: Channel, argv: string[]): Promise<string> {
  const { guest } = channel;
  const outcome = await exec(channel, argv, { budgetMs: GUEST_BUDGET_MS });
  if (outcome.rc === 0) return outcome.stdout.toString();
  throw new StudioError(
    'containment-sweep-failed',
    `The port sweep could not run on "${guest}": ${outcome.stderr.toString().trim() || `exit status ${outcome.rc}`}`,
    'A VM guest needs perl for it.',
    { details: { guest } },
  );
}

export async function sweepPorts(
  guest: DockerGuest,
  helper: HelperShell,
  targets: SweepTarget[],
): Promise<SweepAnswer[]> {
  if (targets.length === 0) return [];
  const words = targets.map(({ address, ping, ports }) => [address, ping ? 1 : 0, ports].join());
  const argv = ['perl', '-e', SWEEP, ...words];
  const output =
    guest.plan.kind === 'vm'
      ? await sweepInGuest(guest.channel, argv)
      : await helper.run(inNetworkOf(await guest.target(), [argv.map(quote).join(' ')]));
  return [...output.matchAll(/^(\S+) (icmp|tcp\/\d+) (open|closed)$/gm)].map(
    ([, address, service, state]) => ({ address, service, state }) as SweepAnswer,
  );
}
