/** A range, and work whose every packet, program and log line is numbered, so that loss can be counted. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const PACKETS = 160;
export const STEPS = PACKETS / 4;
export const QUIET_SECONDS = 3;

const tiny = { image: 'tools', resources: { cpus: 1, memory_mb: 64 } };

/** About 9 s: a datagram every 50 ms, and a program and a log line every 200 ms. */
export const WORKLOAD = `
use Socket;
socket(my $udp, PF_INET, SOCK_DGRAM, 0);
for my $n (1 .. ${PACKETS}) {
  send($udp, "packet-$n;", 0, pack_sockaddr_in(9999, inet_aton('10.9.0.10')));
  if ($n % 4) { select(undef, undef, undef, 0.05); next }
  system { '/bin/sleep' } "program-$n;", '0.05';
  open(my $log, '+<', -e '/tmp/silent' ? '/dev/null' : '/tmp/pipe');
  print $log "line-$n;\\n";
}`;

/** Keeps the log open, as a syslog daemon does. */
export const LOG_PRODUCER = `mkfifo /tmp/pipe
setsid cat <>/tmp/pipe >>/tmp/log 2>&1 &
echo $! >/tmp/producer`;

export const PROGRAM_FLOOD = "system '/bin/true', 'x' x 2000 for 1 .. 2500";

export const FLOOD = `
use Socket;
socket(my $udp, PF_INET, SOCK_DGRAM, 0);
send($udp, 'x' x 1400, 0, pack_sockaddr_in(9998, inet_aton('10.9.0.10'))) for 1 .. 30000;`;

export function writeRange(folder: string): void {
  const interfaces = [{ network: 'lab', ip: '10.9.0.10' }, { network: 'other' }];
  const range = {
    range: { name: 'coverage', description: 'The coverage benchmark.' },
    networks: [
      { name: 'lab', cidr: '10.9.0.0/24', mode: 'isolated' },
      { name: 'other', cidr: '10.9.1.0/24', mode: 'isolated' },
    ],
    hosts: [{ name: 'box', os: { type: 'linux' }, ...tiny, interfaces }],
    attacker: { ...tiny, entry: 'external', interfaces: [{ network: 'lab' }] },
  };
  const source = { kind: 'file', path: '/tmp/log' };
  const collectors = [{ name: 'app', guest: 'attacker', source, poll_s: 1 }];
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'range.yaml'), JSON.stringify(range));
  writeFileSync(join(folder, 'collectors.yaml'), JSON.stringify({ collectors }));
}
