import { z } from 'zod';
import { addRemote, chooseEngine, listChoices, removeRemote } from '../../core/run/choices.ts';
import { describeEngine } from '../../core/runtime/docker/engine/status.ts';
import { trustHostKey } from '../../core/runtime/remote/host-keys.ts';
import { procedure } from './procedure.ts';

const text = z.string().min(1).max(500);

export const engine = {
  /** Looks only: it never starts an engine. */
  status: procedure.handler(() => describeEngine()),
  choices: procedure.handler(() => listChoices()),
  choose: procedure
    .input(z.object({ name: text }))
    .handler(({ input }) => chooseEngine(input.name)),
  add: procedure
    .input(z.object({ address: text, name: text.optional() }))
    .handler(({ input }) => addRemote(input.address, input.name)),
  remove: procedure
    .input(z.object({ name: text }))
    .handler(({ input }) => removeRemote(input.name)),
  /** For the address and fingerprint of a `host-key-unknown` failure, once the user has agreed. */
  trust: procedure
    .input(z.object({ address: text, fingerprint: text }))
    .handler(({ input }) => trustHostKey(input.address, input.fingerprint)),
};
