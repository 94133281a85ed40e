import { FINDING_WORDS, flowText } from '../containment/words.ts';
import type { Detector } from './facts.ts';

export const containment: Detector = {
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
