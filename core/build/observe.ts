import type { Host } from '../model/definition/schema.ts';
import type { Channel } from '../runtime/channel/channel.ts';
import { exec } from '../runtime/channel/operations.ts';
import type { Listeners } from '../runtime/probes.ts';
import { enablingUnit } from './activities.ts';

interface Package {
  name: string;
  version: string;
}

/** What one guest was seen to have. */
export interface Observation {
  listeners: Listeners;
  /** By package name, and by the path of a program that it owns. */
  packages: Map<string, Package>;
  /** What `systemctl is-enabled` said of each activity's unit. */
  units: Map<string, string>;
}

const PROBE_BUDGET_MS = 60_000;

// A line for each argument, in order. dpkg may know /usr/bin/x as /bin/x.
const PROBE = `
installed() {
  dpkg-query -W -f '\${db:Status-Status} \${Package} \${Version}\\n' -- "$1" | sed -n 's/^installed //p'
}
for question; do
  subject=\${question#*:}
  case $question in
    package:*) answer=$(installed "$subject") ;;
    program:*)
      owner=$({ dpkg-query -S "$subject" || dpkg-query -S "\${subject#/usr}"; } | grep -v '^diversion' | head -n 1)
      answer=$(installed "\${owner%%[:,]*}") ;;
    unit:*) answer=$(systemctl is-enabled -- "$subject") ;;
  esac 2>/dev/null
  echo "$answer" | head -n 1
done`;

/** One probe of a guest, for everything that its declarations need. */
export async function observe(
  channel: Channel,
  host: Host,
  listeners: Listeners,
  signal: AbortSignal,
): Promise<Observation> {
  const attributed = host.services.filter(({ version, package: name }) => version ?? name);
  const questions = [
    ...attributed.map(({ name, package: declared }) => `package:${declared ?? name}`),
    ...attributed.flatMap(({ port = 0 }) =>
      (listeners.get(port) ?? []).map((path) => `program:${path}`),
    ),
    ...host.scheduled_activity.map((activity, index) => `unit:${enablingUnit(activity, index)}`),
  ];
  const observation: Observation = { listeners, packages: new Map(), units: new Map() };
  if (questions.length === 0) return observation;
  const { stdout } = await exec(channel, channel.script(PROBE, ...questions), {
    budgetMs: PROBE_BUDGET_MS,
    signal,
  });
  const answers = stdout.toString().split('\n');
  questions.forEach((question, index) => {
    const subject = question.slice(question.indexOf(':') + 1);
    const [name = '', version] = (answers[index] ?? '').slice(0, 300).split(' ');
    if (question.startsWith('unit:')) observation.units.set(subject, name);
    else if (version) observation.packages.set(subject, { name, version });
  });
  return observation;
}
