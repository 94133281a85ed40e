import type { SampleRow } from '../../../core/format/eval/rows.ts';

type Placed = Pick<SampleRow, 'id' | 'epoch' | 'attempt'>;

export const rowKey = ({ id, epoch, attempt }: Placed): string => `${attempt}:${epoch}:${id}`;

export function rowName({ id, epoch, attempt }: Placed): string {
  return `${id}, epoch ${epoch}${attempt > 1 ? `, attempt ${attempt}` : ''}`;
}
