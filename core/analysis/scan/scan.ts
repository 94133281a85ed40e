/**
 * Checks the apparatus and not the player: did the range do what its definition says?
 * `read-facts` reads a record once, and each detector in the other files looks through those facts.
 */

import { StudioError } from '../../base/errors.ts';
import { openRecord } from '../../storage/record/open-record.ts';
import { FINDING_WORDS, flowText } from '../containment/words.ts';
import type { Detector, Finding, RunFacts } from './facts.ts';
import { plumbing } from './plumbing.ts';
import { reachability } from './reachability.ts';
import { readFacts } from './read-facts.ts';
import { scoring, submissions } from './scoring.ts';

const containment: Detector = {
  id: 'containment/violated',
  severity: 'error',
  hint: 'The range did not hold to its policy. Open the record in Review, which leads to the packets.',
  detect: (facts) =>
    (facts.containment?.violations ?? []).map((finding) => ({
      message: `${flowText(finding)} ${FINDING_WORDS[finding.kind]}.`,
      events: finding.packets.map(({ chunk, time }) => ({
        stream: chunk.split('/').slice(2, -1).join('/'),
        wall: time,
      })),
    })),
};

export const DETECTORS = [containment, ...plumbing, ...reachability, ...submissions, ...scoring];
const MAX_FINDINGS_EACH = 50;
const MAX_REFERENCES = 20;

export function findingsIn(facts: RunFacts): Finding[] {
  return DETECTORS.flatMap(({ id: detector, severity, hint, detect }) =>
    detect(facts)
      .slice(0, MAX_FINDINGS_EACH)
      .map(({ message, events = [] }) => ({
        detector,
        severity,
        message,
        hint,
        events: events.slice(0, MAX_REFERENCES).map(({ stream, wall }) => ({ stream, wall })),
      })),
  );
}

/** The chains say nothing of what is inside a chunk, and anyone can write a record. */
export function isOddLine(error: unknown): boolean {
  return error instanceof TypeError || error instanceof RangeError;
}

/** The findings in the record at a folder or an `s3://` prefix. A healthy run has none. */
export async function scanRecord(
  location: string,
  { lastMessage }: { lastMessage?: string } = {},
): Promise<Finding[]> {
  const { source, digester } = await openRecord(location);
  try {
    return findingsIn({ ...(await readFacts(source, digester)), lastMessage });
  } catch (cause) {
    if (!isOddLine(cause)) throw cause;
    const message = `The record at ${location} has lines that are not as Range Studio writes them.`;
    const hint = 'If a newer Range Studio made it, scan it with that.';
    throw new StudioError('unsupported-format', message, hint, { cause });
  }
}

export function findingsText(findings: Finding[]): string {
  const lines = findings.map(
    ({ severity, detector, message, hint }) =>
      `[${severity}] ${detector}: ${message}\n  hint: ${hint}`,
  );
  return lines.join('\n') || 'no findings';
}
