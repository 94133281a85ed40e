import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { choosePath } from '../frame/choose-path.ts';
import { Button, EmptyState, toastFailure } from '../ui/index.ts';

interface ChooseRecordProps {
  icon: LucideIcon;
  title: string;
  show(location: string): void;
}

export function ChooseRecord({ icon, title, show }: ChooseRecordProps): ReactNode {
  const choose = (): Promise<unknown> =>
    choosePath('folder').then((path) => path && show(path), toastFailure);
  return (
    <EmptyState
      icon={icon}
      title={title}
      actions={
        <Button variant="primary" onClick={choose}>
          Open a record…
        </Button>
      }
    >
      Every run leaves a record. Drop its folder on this window, or open it. Nothing in it is run or
      changed.
    </EmptyState>
  );
}
