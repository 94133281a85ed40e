import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { runPath } from '../base/state-paths.ts';
import type { Checks } from '../challenge/proof/checks.ts';
import { type ProofBoot, type ProofOutcome, prove } from '../challenge/proof/prove.ts';
import type { Manifest } from '../format/build/manifest.ts';
import { drawVariables } from '../model/plan/draws.ts';
import type { Image } from '../runtime/images/image.ts';
import { withDigests } from '../runtime/images/image.ts';
import { recordSink } from '../runtime/recording/record-store.ts';
import { Recorder } from '../runtime/recording/recorder.ts';
import type { RunContext } from '../runtime/run-context.ts';
import type { BootHost } from './boot-host.ts';

/** A run and a proof boot in the same way, so that what is proven is what is played. */
export async function bootRecorded(
  host: BootHost,
  recorder: Recorder,
  images: Map<string, Image>,
): Promise<ProofBoot> {
  const { context, setup } = host;
  const { prepared, seed = randomBytes(16).toString('hex'), uplinkNetwork } = setup;
  const { loaded } = prepared;
  const plan = withDigests(prepared.plan, images);
  context.emit({ type: 'plan', plan });
  recorder.stage({ stage: 'plan', status: 'ok', fields: { plan } });
  const drawn = drawVariables(loaded.range, seed);
  recorder.note('draws', { event: 'drawn', seed, draws: drawn });
  const draws = Object.keys(drawn).length > 0 ? drawn : undefined;
  const range = await host.boot({ plan, images, recorder, uplinkNetwork, draws });
  return { reporter: context, range, recorder, loaded, draws };
}

/** A proof's record is kept, with the job's logs, only when there is something to look into. */
export async function bootAndProve(
  host: BootHost,
  manifest: Manifest,
  checks: Checks,
): Promise<ProofOutcome> {
  const { context, lease, setup } = host;
  const { id, prepared, keepProofBoot } = setup;
  const images = await host.imagesFor(manifest);
  const sink = recordSink(id, lease, runPath(id, 'proof-record'));
  let isKept = false;
  const emit: RunContext['emit'] = (event) => {
    if (event.type !== 'evidence' || isKept) context.emit(event);
  };
  const recorder = new Recorder({ ...context, emit }, sink, setup, prepared.loaded.collectors);
  host.recorder = recorder;
  let outcome: ProofOutcome | undefined;
  try {
    outcome = await prove(await bootRecorded(host, recorder, images), checks);
  } finally {
    isKept = Boolean(!outcome || outcome.refusal || keepProofBoot);
    if (isKept) await host.keepRecord(sink.location);
  }
  if (isKept) return outcome;
  await host.tearDown();
  host.recorder = undefined;
  await recorder.discard();
  await rm(sink.location, { recursive: true, force: true, maxRetries: 3 });
  return outcome;
}
