import { StudioError } from '../../../base/errors.ts';
import { within } from '../../../base/waiting.ts';
import type { ProbeRoute, ProberClient } from '../../probes.ts';
import { PROBER_SILENCE_MS } from '../../probes.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { createHelper, startHelper } from '../helpers/helper-container.ts';
import { lineReader, perlScript } from '../helpers/helper-script.ts';
import { targetOf, withWiringHelper } from '../helpers/wiring-helper.ts';
import type { WiringScripts } from '../network/wiring-scripts.ts';

const TIMEOUT_SECONDS = 5;
const MAX_ANSWER_BYTES = 2 ** 20;
const START_TIMEOUT_MS = 30_000;

/** `end` gets the helper's last words on the probe, or undefined when it has none. */
type Pending = { pieces: Buffer[]; end: PromiseWithResolvers<string[] | undefined> };

export async function startProber(
  engine: RunEngine,
  reporter: Reporter,
  setup: { toolsImage: string; scripts: WiringScripts; routes: ProbeRoute[] },
): Promise<ProberClient> {
  const { toolsImage, scripts, routes } = setup;
  const pending = new Map<string, Pending>();
  let asked = 0;
  const hear = (line: string): void => {
    const [kind, id = '', ...words] = line.split(' ');
    if (kind === 'data') pending.get(id)?.pieces.push(Buffer.from(words[0] ?? '', 'hex'));
    else pending.get(id)?.end.resolve(kind === 'end' ? words : undefined);
  };
  const container = await createHelper(engine, {
    role: 'prober',
    image: toolsImage,
    argv: await perlScript('prober', String(TIMEOUT_SECONDS), String(MAX_ANSWER_BYTES)),
    capabilities: [],
    host: { ReadonlyRootfs: true, SecurityOpt: ['no-new-privileges'] },
  });
  const ready = Promise.withResolvers<true>();
  const read = lineReader((line) => (line === 'ready' ? ready.resolve(true) : hear(line)));
  let complaint = '';
  const helper = await startHelper(container, (name, bytes) => {
    if (name === 'stdout') read(bytes);
    else complaint = (complaint + bytes.toString()).slice(-1000);
  });
  if (!(await within(START_TIMEOUT_MS, Promise.race([ready.promise, helper.ended])))) {
    const hint = 'Run `range-studio doctor` to check the engine.';
    throw new StudioError('prober-failed', 'The prober did not start.', hint, {
      details: { log_tail: complaint },
    });
  }
  const networks = [...new Set(routes.map(({ network }) => network))];
  const wiring = scripts.prober(networks, await targetOf(container));
  await withWiringHelper(engine, toolsImage, async (shell) => {
    await shell.run(wiring);
    const guard = scripts.proberAnswers(routes);
    if (guard) return void (await shell.run(guard));
    const message =
      "This kernel cannot filter by bridge port, so a guest can answer probes in another's name. `range-studio doctor` says what would help.";
    reporter.emit({ type: 'notice', code: 'prober-unguarded', message });
  });
  return {
    ended: helper.ended,
    async ask(ip, port, request) {
      const id = String(++asked);
      const probe: Pending = { pieces: [], end: Promise.withResolvers() };
      pending.set(id, probe);
      helper.stdin.write(`${id} ${ip} ${port} ${request.toString('hex')}\n`);
      const [time, ...words] = (await within(PROBER_SILENCE_MS, probe.end.promise)) ?? [];
      pending.delete(id);
      if (time === undefined) return undefined;
      const answer = Buffer.concat(probe.pieces);
      return { answer, milliseconds: Number(time), error: words.join(' ') };
    },
    async stop() {
      for (const { end } of pending.values()) end.resolve(undefined);
      // Teardown removes it by label if this fails.
      await container.remove({ force: true }).catch(() => {});
    },
  };
}
