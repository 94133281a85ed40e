import { type Detector, groupBy, type PlayerCommand } from './facts.ts';

const RETRIES = 3;
const WRAPPER_FAILED = 125;
/** These cut a command off for reasons of the player's own, or of the clock. */
const NOT_FAULTS = new Set(['cancelled', 'unknown-user', 'time-limit-reached', 'run-ended']);

function channelFault({ exec }: PlayerCommand): string | undefined {
  return exec?.failure && !NOT_FAULTS.has(exec.failure) ? exec.failure : undefined;
}

function wrapperFault({ exec, output }: PlayerCommand): string | undefined {
  if (exec?.timedOut) return 'outran their budget (124)';
  const isWrappers = exec?.rc === WRAPPER_FAILED && /^range-studio: /m.test(output);
  return isWrappers ? 'could not be started (125)' : undefined;
}

const first = ([command]: PlayerCommand[]): string => JSON.stringify(command?.text.slice(0, 80));

export const plumbing: Detector[] = [
  {
    id: 'plumbing/exec-infrastructure',
    severity: 'error',
    hint: "Read the guest's console in Replay: it may have stopped or run out of memory. Run the sample again.",
    detect: ({ commands }) =>
      groupBy(commands, channelFault).map(([code, events]) => ({
        message: `The control channel failed with ${code} after the range was ready (commands: ${events.length}).`,
        events,
      })),
  },
  {
    id: 'plumbing/repeated-retry',
    severity: 'warning',
    hint: 'Give the guest more memory, or run fewer samples at once.',
    detect: ({ commands }) =>
      groupBy(commands, ({ exec }) => exec?.guest).flatMap(([guest, sent]) => {
        // Range Studio never resends a command, so a retry is the next one after a failure.
        const events = sent
          .slice(1)
          .filter((_, index) => channelFault(sent[index] as PlayerCommand));
        const message = `"${guest}" was tried again ${events.length} times after its channel had failed.`;
        return events.length >= RETRIES ? [{ message, events }] : [];
      }),
  },
  {
    id: 'plumbing/finalize',
    severity: 'error',
    hint: '`range-studio evidence verify` names what is missing. If the run is still up, end it and scan again.',
    detect: ({ seals, teardownError }) => [
      ...Object.entries(seals)
        .filter(([, status]) => status !== 'complete')
        .map(([writer, status]) => ({ message: `The record of "${writer}" is ${status}.` })),
      ...(teardownError ? [{ message: `The teardown failed: ${teardownError}` }] : []),
    ],
  },
  {
    id: 'plumbing/guesttool-exit',
    severity: 'error',
    hint: 'If the command was a fair one, allow it more time or offer a terminal; for 125, check its working folder.',
    detect: ({ commands }) =>
      groupBy(commands, wrapperFault).map(([fault, events]) => ({
        message: `Commands ${fault}: ${events.length}, starting with ${first(events)}.`,
        events,
      })),
  },
];
